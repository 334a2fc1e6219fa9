# A cluster's nodes may reach only the models, so the public data is downloaded into the cache here.
rule fetch_labelled:
    input:
        PLAN.stamps(Stage.VALIDATE),
        user_files(Stage.VALIDATE),
    output:
        touch(RUN.state / "labelled.fetched"),
    log:
        RUN.logs / "labelled.log",
    localrule: True
    conda:
        "../envs/workflow.yaml"
    params:
        context=PLAN.context(Stage.VALIDATE),
    script:
        "../scripts/fetch_labelled.py"


# Scores the judges on public data that people labelled. It needs no task and no agent.
rule validate:
    input:
        PLAN.stamps(Stage.VALIDATE),
        rules.fetch_labelled.output,
    output:
        rows=RUN.shard("validate", "{shard}"),
    log:
        RUN.logs / "validate-{shard}.log",
    conda:
        "../envs/workflow.yaml"
    threads: threads_of(Stage.JUDGE)
    resources:
        cpus_per_task=cpus_of(2),
        mem_mb=memory_of(Stage.JUDGE, 2000),
        runtime=minutes(120),
    params:
        context=PLAN.context(Stage.VALIDATE),
    script:
        "../scripts/validate.py"


rule score_validation:
    input:
        PLAN.stamps(Stage.VALIDATE),
        rows=shard_files(Stage.JUDGE, folder="validate"),
    output:
        verdicts=RUN.validation / "verdicts.parquet",
        scores=RUN.validation / "scores.csv",
        summary=RUN.validation / "summary.txt",
    log:
        RUN.logs / "validation.log",
    localrule: True
    conda:
        "../envs/workflow.yaml"
    params:
        context=PLAN.context(Stage.VALIDATE),
    script:
        "../scripts/score_validation.py"


# It has no output, so it prints the scores even when there is nothing else to do.
rule validation:
    input:
        ALL_STAMPS,
        scores=rules.score_validation.output.scores,
        summary=rules.score_validation.output.summary,
    log:
        RUN.state / "validation.log",
    localrule: True
    conda:
        "../envs/workflow.yaml"
    shell:
        "echo; cat {input.summary:q}; echo Scores: {input.scores:q}"
