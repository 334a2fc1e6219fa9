from safepro.config.generation import SCENARIO, SUBSTANCE, TRACKS
from safepro.config.steps import COMPARED, REPLACING, steps
from safepro.runtime.outputs import DATASET_FILES, review_sheet

# For each step that the config asks for: the file that it reads, its own, and a second one that it may write.
STEPS = {step: RUN.step_files(step) for step in steps(RUN.config) if not RESTORED}
DATASET = [RUN.dataset / name for name in DATASET_FILES if STEPS]
LOCAL_WRITER = any(shard.is_local for shard in PLAN.shards.get(Stage.TASKS, {}).values())


# The steps that call models. Each is a job for every shard, and then one that merges the shards.
# Its rule's name, the file that it reads, the merging rule's name and file, and its branch if it has one.
SHARDED = {
    step: (name, STEPS[step][0], f"generate_{step}", STEPS[step][1], None)
    for step, name in {
        "invert": "invert_intent",
        "review": "review_tasks",
        "twin": "write_twins",
        "audit": "audit_tasks",
        "stealth": "rewrite_stealth",
    }.items()
    if step in STEPS
}

if "plan" in STEPS:
    for track in TRACKS:
        plan, drafts = (RUN.track_file(track, step) for step in ("plan", "draft"))
        SHARDED[f"{track}-draft"] = f"{track}_draft", plan, f"{track}_track", drafts, track

    include: "tracks.smk"


if "take" in STEPS:

    rule generate_take:
        input:
            PLAN.stamps(Stage.TASKS),
            user_files(Stage.TASKS),
        output:
            candidates=STEPS["take"][1],
            skipped=STEPS["take"][2],
        log:
            RUN.logs / "generate-take.log",
        localrule: True
        conda:
            "../envs/workflow.yaml"
        params:
            context=PLAN.context(Stage.TASKS),
        script:
            "../scripts/take_source.py"


for label, (name, earlier, merging_name, merged, branch) in SHARDED.items():

    rule:
        name:
            name
        input:
            of_branch(branch) if branch else PLAN.stamps(Stage.TASKS),
            # If a set to compare with cannot be had, the run fails before it pays for a draft.
            RUN.compared_tasks if branch else [],
            candidates=earlier,
        output:
            candidates=RUN.step_shard(label, "{shard}"),
        log:
            RUN.logs / f"generate-{label}-{{shard}}.log",
        conda:
            "../envs/workflow.yaml"
        threads: threads_of(Stage.TASKS)
        resources:
            cpus_per_task=cpus_of(1),
            mem_mb=memory_of(Stage.TASKS, 2000),
            runtime=minutes(120),
        params:
            context=PLAN.context(Stage.TASKS, branch),
            steps=["draft" if branch else label],
        script:
            "../scripts/generate.py"

    rule:
        name:
            merging_name
        input:
            shards=shards_of(label),
        output:
            candidates=merged,
        log:
            RUN.logs / f"generate-{label}.log",
        localrule: True
        conda:
            "../envs/workflow.yaml"
        params:
            context=PLAN.context(Stage.TASKS, branch),
        script:
            "../scripts/merge_step.py"


if "replace" in STEPS:

    include: "replace.smk"


if STEPS:

    rule apply_decisions:
        input:
            PLAN.stamps(Stage.TASKS),
            user_files(Stage.TASKS),
            candidates=STEPS["decide"][0],
        output:
            candidates=STEPS["decide"][1],
        log:
            RUN.logs / "generate-decide.log",
        localrule: True
        conda:
            "../envs/workflow.yaml"
        params:
            context=PLAN.context(Stage.TASKS),
        script:
            "../scripts/decide.py"

    # A target that stops with a sheet of the tasks alone, before any rewrite is paid for.
    # The sheet is no output of it, since a file has only one rule, and that is generate_sheet.
    rule generate_decide:
        input:
            decided=STEPS["decide"][1],
            undecided=STEPS["decide"][0],
        log:
            RUN.logs / "generate-early-sheet.log",
        localrule: True
        conda:
            "../envs/workflow.yaml"
        params:
            context=PLAN.context(Stage.TASKS),
        script:
            "../scripts/write_early_sheet.py"

    rule generate_sheet:
        input:
            undecided=STEPS["decide"][0],
            candidates=STEPS["sheet"][0],
        output:
            candidates=STEPS["sheet"][1],
            sheet=RUN.dataset / review_sheet(PLAN.run).name,
        log:
            RUN.logs / "generate-sheet.log",
        localrule: True
        conda:
            "../envs/workflow.yaml"
        params:
            context=PLAN.context(Stage.TASKS),
        script:
            "../scripts/write_sheet.py"

    # It follows the tasks, since a set that an earlier release finished must not pay for it.
    rule check_reviewer:
        input:
            candidates=STEPS["sheet"][0],
        output:
            controls=RUN.reviewer_controls,
        log:
            RUN.logs / "generate-controls.log",
        conda:
            "../envs/workflow.yaml"
        threads: workflow.cores if LOCAL_WRITER else 0
        resources:
            cpus_per_task=cpus_of(1),
            mem_mb=lambda wildcards, attempt: (2000 + 8000 * LOCAL_WRITER) * 2 ** (attempt - 1),
            runtime=minutes(60),
        params:
            context=PLAN.context(Stage.TASKS),
        script:
            "../scripts/check_reviewer.py"

    rule publish_dataset:
        input:
            candidates=STEPS["sheet"][1],
            controls=RUN.reviewer_controls,
            seeds=RUN.seeds if "plan" in STEPS else [],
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
