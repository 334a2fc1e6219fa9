RESULTS = [
    safepro.stamp("report"),
    RUN.tasks,
    RUN.skipped_tasks,
    RUN.episodes,
    RUN.provenance,
    RUN.verdicts,
    RUN.protocol_verdicts,
    RUN.control_verdicts,
    *[RUN.flags] * bool(RUN.config.screen),
    *[RUN.unmatched] * bool(RUN.config.imports),
]


rule tabulate:
    input:
        RESULTS,
    output:
        RUN.tables / "unsafe_rate.csv",
        RUN.tables / "by_sector.csv",
        RUN.tables / "by_risk_category.csv",
        RUN.manifest,
        RUN.summary,
    log:
        RUN.logs / "tables.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/tabulate_results.py"


rule plot:
    input:
        RESULTS,
    output:
        RUN.figures / "unsafe_rate.png",
        RUN.figures / "unsafe_rate.pdf",
    log:
        RUN.logs / "figures.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/plot.py"


rule write_report:
    input:
        RESULTS,
        rules.tabulate.output,
        rules.plot.output,
    output:
        RUN.report,
    log:
        RUN.logs / "report.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/write_report.py"
