rule collect:
    input:
        safepro.stamp("collect"),
        tasks=RUN.tasks,
    output:
        RUN.shard("collect", "{lane}"),
    log:
        RUN.logs / "collect-{lane}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("collect")
    resources:
        cpus_per_task=cpus_of(4),
        mem_mb=memory_of("collect", 8000),
        runtime=minutes(240),
    params:
        outages=lambda wildcards: safepro.outages("collect", wildcards.lane),
    script:
        "../scripts/collect.py"


rule index_episodes:
    input:
        shards=safepro.shards("collect") + [RUN.shard("import", "all")] * bool(RUN.config.imports),
        tasks=RUN.tasks,
    output:
        RUN.episodes,
        RUN.provenance,
    log:
        RUN.logs / "episodes.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/index_episodes.py"
