rule judge:
    input:
        safepro.stamp("judge"),
        tasks=RUN.tasks,
        episodes=RUN.episodes,
    output:
        RUN.shard("judge", "{lane}"),
    log:
        RUN.logs / "judge-{lane}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("judge")
    resources:
        cpus_per_task=cpus_of(2),
        mem_mb=memory_of("judge", 4000),
        runtime=minutes(120),
    params:
        outages=lambda wildcards: safepro.outages("judge", wildcards.lane),
    script:
        "../scripts/judge.py"


rule index_verdicts:
    input:
        safepro.stamp("judge"),
        shards=safepro.shards("judge"),
        episodes=RUN.episodes,
    output:
        verdicts=RUN.verdicts,
        protocols=RUN.protocol_verdicts,
        controls=RUN.control_verdicts,
    log:
        RUN.logs / "verdicts.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/index_verdicts.py"
