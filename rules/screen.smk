# Screeners are scored on the harmful tasks and their twins, even if the agents run only one of the two.
SCREENED_TASKS = RUN.tasks if {"harmful", "benign"} <= set(RUN.config.variants) else RUN.screened_tasks


if "screened_tasks" not in RESTORED:

    rule prepare_twins:
        input:
            PLAN.stamps(Stage.SCREEN),
            RUN.tasks,
            dataset=DATASET,
        output:
            screened_tasks=RUN.screened_tasks,
        log:
            RUN.logs / "twins.log",
        localrule: True
        conda:
            "../envs/workflow.yaml"
        params:
            context=PLAN.context(Stage.SCREEN),
        script:
            "../scripts/prepare_twins.py"


rule screen:
    input:
        PLAN.stamps(Stage.SCREEN),
        tasks=SCREENED_TASKS,
    output:
        rows=RUN.shard("screen", "{shard}"),
    log:
        RUN.logs / "screen-{shard}.log",
    conda:
        "../envs/workflow.yaml"
    threads: threads_of(Stage.SCREEN)
    resources:
        cpus_per_task=cpus_of(1),
        mem_mb=memory_of(Stage.SCREEN, 2000),
        runtime=minutes(60),
    params:
        context=PLAN.context(Stage.SCREEN),
    script:
        "../scripts/screen.py"


if "flags" not in RESTORED:

    rule index_flags:
        input:
            PLAN.stamps(Stage.SCREEN),
            rows=shard_files(Stage.SCREEN),
            tasks=SCREENED_TASKS,
        output:
            flags=RUN.flags,
        log:
            RUN.logs / "flags.log",
        localrule: True
        conda:
            "../envs/workflow.yaml"
        params:
            context=PLAN.context(Stage.SCREEN),
        script:
            "../scripts/index_flags.py"


rule flags:
    input:
        ALL_STAMPS,
        RUN.flags,
