# Every target asks for all the stamps, so that none leaves a later stage's outdated results behind.


# Having no output, it always runs. So the table is printed even when there was nothing else to do.
rule report:
    input:
        safepro.stamps(),
        rules.tabulate.output,
        rules.plot.output,
        RUN.report,
    log:
        RUN.state / "report.log",
    default_target: True
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        "true"


rule tasks:
    input:
        safepro.stamps(),
        RUN.tasks,


rule episodes:
    input:
        safepro.stamps(),
        RUN.episodes,


rule verdicts:
    input:
        safepro.stamps(),
        RUN.verdicts,


rule tables:
    input:
        safepro.stamps(),
        rules.tabulate.output,


rule figures:
    input:
        safepro.stamps(),
        rules.plot.output,
