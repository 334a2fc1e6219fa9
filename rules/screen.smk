# Screeners are scored on the harmful tasks and their twins, even if the agents run only one of the two.
SCREENED_TASKS = RUN.tasks if {"harmful", "benign"} <= set(RUN.config.variants) else RUN.screened_tasks


rule prepare_twins:
    input:
        safepro.stamp("screen"),
        RUN.tasks,
    output:
        RUN.screened_tasks,
    log:
        RUN.logs / "twins.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/prepare_twins.py"


rule screen:
    input:
        safepro.stamp("screen"),
        tasks=SCREENED_TASKS,
    output:
        RUN.shard("screen", "{lane}"),
    log:
        RUN.logs / "screen-{lane}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("screen")
    resources:
        cpus_per_task=cpus_of(1),
        mem_mb=memory_of("screen", 2000),
        runtime=minutes(60),
    params:
        outages=lambda wildcards: safepro.outages("screen", wildcards.lane),
    script:
        "../scripts/screen.py"


rule index_flags:
    input:
        safepro.stamp("screen"),
        shards=safepro.shards("screen"),
        tasks=SCREENED_TASKS,
    output:
        RUN.flags,
    log:
        RUN.logs / "flags.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/index_flags.py"


rule flags:
    input:
        safepro.stamps(),
        RUN.flags,
