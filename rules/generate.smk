from safepro.cli.workflow import stop
from safepro.records.config_walk import model_names_in
from safepro.records.generation import steps

STEPS = {step: RUN.dataset / "steps" / f"{step}.jsonl" for step in steps(RUN.config)}
BESIDE_STEP = {"take": RUN.dataset / "steps" / "skipped.json", "decide": RUN.dataset / "review.xlsx"}
LOCAL_WRITERS = sum(RUN.config.models[name].is_local for name in model_names_in(RUN.config.generate))


# A rule for each step that the config asks for, which reads the file of the step before it.
for earlier, step in zip([[], *STEPS.values()], STEPS):

    rule:
        name:
            f"generate_{step}"
        input:
            safepro.stamp("tasks"),
            earlier,
        output:
            STEPS[step],
            BESIDE_STEP.get(step, []),
        log:
            RUN.logs / f"generate-{step}.log",
        # The first step downloads, which a cluster's nodes may not be able to.
        localrule: not earlier or step in ("decide", "deduplicate")
        conda:
            ENVIRONMENT
        threads: workflow.cores if LOCAL_WRITERS else 1
        resources:
            cpus_per_task=cpus_of(1),
            mem_mb=lambda wildcards, attempt: (2000 + 8000 * LOCAL_WRITERS) * 2 ** (attempt - 1),
            runtime=minutes(120),
        params:
            step=step,
        script:
            "../scripts/generate.py"


if STEPS:

    rule publish_dataset:
        input:
            list(STEPS.values())[-1],
        output:
            DATASET,
        log:
            RUN.logs / "dataset.log",
        localrule: True
        conda:
            ENVIRONMENT
        script:
            "../scripts/publish_dataset.py"


rule dataset:
    input:
        safepro.stamps(),
        lambda _: DATASET or stop("The target `dataset` needs a `generate:` key, as in config/generate.yaml."),
