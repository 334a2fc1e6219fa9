from safepro.config.steps import steps
from safepro.config.stages import section
from safepro.runtime.outputs import DATASET_FILES, review_sheet

STEPS = {step: RUN.step_files(step) for step in steps(RUN.config) if not RESTORED}
DATASET = [RUN.dataset / name for name in DATASET_FILES if STEPS]
LOCAL_WRITERS = sum(spec.is_local for spec in section(RUN.config, Stage.TASKS).models.values())
MOVED = {RUN.review_sheet: RUN.dataset / review_sheet(PLAN.run).name}


# A rule for each step that the config asks for, which reads the file of the step before it.
# The first step downloads, which a cluster's nodes may not be able to do.
for step, (earlier, own, beside) in STEPS.items():

    rule:
        name:
            f"generate_{step}"
        input:
            PLAN.stamps(Stage.TASKS),
            user_files(Stage.TASKS),
            candidates=earlier or [],
        output:
            candidates=own,
            beside=MOVED.get(beside, beside or []),
        log:
            RUN.logs / f"generate-{step}.log",
        localrule: not earlier or step in ("decide", "deduplicate")
        conda:
            "../envs/workflow.yaml"
        threads: workflow.cores if LOCAL_WRITERS else 1
        resources:
            cpus_per_task=cpus_of(1),
            mem_mb=lambda wildcards, attempt: (2000 + 8000 * LOCAL_WRITERS) * 2 ** (attempt - 1),
            runtime=minutes(120),
        params:
            context=PLAN.context(Stage.TASKS),
            step=step,
        script:
            "../scripts/generate.py"


if STEPS:

    rule publish_dataset:
        input:
            candidates=own,
        output:
            DATASET,
            reference_files=directory(RUN.dataset / "reference_files"),
        log:
            RUN.logs / "dataset.log",
        localrule: True
        conda:
            "../envs/workflow.yaml"
        params:
            context=PLAN.context(Stage.TASKS),
        script:
            "../scripts/publish_dataset.py"


rule dataset:
    input:
        ALL_STAMPS,
        dataset_files,
