# A stage's stamp is named after all that shapes the stage. A new one reruns it and clears its old results.
rule stamp:
    output:
        RUN.state / "{stage}" / "{digest}.stamp",
    log:
        RUN.state / "{stage}" / "{digest}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        outdated=lambda wildcards: safepro.outdated_by(wildcards.stage),
    shell:
        "rm -rf {params.outdated:q} && touch {output:q}"
