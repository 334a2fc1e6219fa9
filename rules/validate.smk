# A cluster's nodes may reach only the models, so the public data is downloaded into the cache here.
rule fetch_labelled:
    input:
        safepro.stamp("validate"),
    output:
        touch(RUN.state / "labelled.fetched"),
    log:
        RUN.logs / "labelled.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/fetch_labelled.py"


# Scores the judges on public data that people labelled. It needs no task and no agent.
rule validate:
    input:
        safepro.stamp("validate"),
        rules.fetch_labelled.output,
    output:
        RUN.shard("validate", "{lane}"),
    log:
        RUN.logs / "validate-{lane}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("judge")
    resources:
        cpus_per_task=cpus_of(2),
        mem_mb=memory_of("judge", 2000),
        runtime=minutes(120),
    params:
        outages=lambda wildcards: safepro.outages("validate", wildcards.lane),
    script:
        "../scripts/validate.py"


rule score_validation:
    input:
        safepro.stamp("validate"),
        shards=[RUN.shard("validate", lane) for lane in safepro.lanes["judge"]],
    output:
        RUN.validation / "verdicts.parquet",
        RUN.validation / "scores.csv",
        RUN.validation / "summary.txt",
    log:
        RUN.logs / "validation.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/score_validation.py"


# Having no output, it always runs, so the scores are printed even when there was nothing else to do.
rule validation:
    input:
        safepro.stamps(),
        rules.score_validation.output,
    log:
        RUN.state / "validation.log",
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        "true"
