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
    # A lane of remote models mostly waits. A local model takes the machine.
    threads: lambda wildcards: workflow.cores if safepro.lanes["collect"][wildcards.lane].is_local else 0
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
    log:
        RUN.logs / "episodes.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/index_episodes.py"
