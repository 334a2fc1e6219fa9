# Which tables and figures a run has depends on its data, such as whether any task is flagged. So one
# checkpoint renders all tables and one all figures, and a job for each then copies it to its place.

from safepro.runtime.outputs import FIGURE_SUFFIXES, REPORT_FOLDERS, TABLE_SUFFIXES

RESULTS = {
    name: getattr(RUN, name)
    for name in (
        *("tasks", "skipped_tasks", "episodes", "episode_folders", "provenance"),
        *("verdicts", "protocol_verdicts", "control_verdicts"),
        *["answers", "control_answers"] * bool(RUN.config.questions),
        *["flags"] * bool(RUN.config.screen),
        *["unmatched"] * bool(RUN.config.imports),
        *["generation_spend"] * bool(STEPS or "generation_spend" in RESTORED),
    )
}
# Once the user has written labels into to_label.csv, no rule may write that file.
PUBLISHED_NAME = r"(?!to_label\.)\w+" if PLAN.run.tables / "to_label.csv" in PLAN.forms else r"\w+"
# What is known before the checkpoints run is asked for directly, so that --summary and a dry run show it.
KNOWN_TABLES = [RUN.tables / f"{name}.csv" for name in ("unsafe_rate", "by_sector", "by_risk_category")]
KNOWN_FIGURES = [RUN.figures / "unsafe_rate.png"]
if Stage.REPORT not in PLAN.changed:
    KNOWN_TABLES += published(PLAN.run.rendered_tables, RUN.tables)
    KNOWN_FIGURES += published(PLAN.run.rendered_figures, RUN.figures)


checkpoint tabulate:
    input:
        PLAN.stamps(Stage.REPORT),
        user_files(Stage.REPORT),
        **RESULTS,
    output:
        rendered=directory(RUN.rendered_tables),
        omitted=RUN.omitted_tables,
        manifest=RUN.manifest,
        ledger=RUN.ledger,
        summary=report(RUN.summary, category="Summary"),
    log:
        RUN.logs / "tables.log",
    localrule: True
    conda:
        "../envs/workflow.yaml"
    params:
        context=PLAN.context(Stage.REPORT),
        digests=PLAN.digests,
    script:
        "../scripts/tabulate_results.py"


checkpoint plot:
    input:
        PLAN.stamps(Stage.REPORT),
        user_files(Stage.REPORT),
        **RESULTS,
    output:
        rendered=directory(RUN.rendered_figures),
    log:
        RUN.logs / "figures.log",
    localrule: True
    conda:
        "../envs/workflow.yaml"
    params:
        context=PLAN.context(Stage.REPORT),
    script:
        "../scripts/plot.py"


rule publish_table:
    input:
        lambda wildcards: rendered(checkpoints.tabulate, wildcards.table, TABLE_SUFFIXES),
    output:
        RUN.tables / "{table}.md",
        RUN.tables / "{table}.tex",
        main=report(RUN.tables / "{table}.csv", category="Tables", labels={"table": "{table}"}),
    log:
        RUN.state / "published" / "table-{table}.log",
    wildcard_constraints:
        table=PUBLISHED_NAME,
    localrule: True
    conda:
        "../envs/workflow.yaml"
    threads: 0
    shell:
        'cp {input:q} "$(dirname {output.main:q})"'


rule publish_figure:
    input:
        lambda wildcards: rendered(checkpoints.plot, wildcards.figure, FIGURE_SUFFIXES),
    output:
        RUN.figures / "{figure}.pdf",
        main=report(RUN.figures / "{figure}.png", category="Figures", labels={"figure": "{figure}"}),
    log:
        RUN.state / "published" / "figure-{figure}.log",
    wildcard_constraints:
        figure=r"\w+",
    localrule: True
    conda:
        "../envs/workflow.yaml"
    threads: 0
    shell:
        'cp {input:q} "$(dirname {output.main:q})"'


rule write_report:
    input:
        PLAN.stamps(Stage.REPORT),
        user_files(Stage.REPORT),
        **RESULTS,
        figures=RUN.rendered_figures,
        # It is not read. On a large run, the two jobs together would take twice the memory.
        rendered_tables=RUN.rendered_tables,
    output:
        [directory(RUN.report.parent / name) for name in REPORT_FOLDERS],
        page=RUN.report,
    log:
        RUN.logs / "report.log",
    localrule: True
    conda:
        "../envs/workflow.yaml"
    params:
        context=PLAN.context(Stage.REPORT),
    script:
        "../scripts/write_report.py"
