# safepro: tasks, episodes, verdicts, tables, figures, report. docs/architecture.md is the map.

from pathlib import Path

from safepro.config.environment import BASIC
from safepro.config.fields import Stage
from safepro.config.loading import load_config
from safepro.runtime import handlers
from safepro.runtime.full_disk import require_room
from safepro.runtime.plan import WorkflowPlan, allow_spaces_in_python_path
from safepro.store.run import Run
from safepro.utils.errors import exit_on_error
from safepro.utils.machine import keep_to_cores

allow_spaces_in_python_path()

# There is no `configfile:` directive, because Snakemake would merge it into the user's config key by key.
with exit_on_error():
    RUN = Run(load_config(config))

# The summary's next step is left to `onsuccess`, which prints it after Snakemake's closing lines.
PRINT_SUMMARY = rf"echo; sed '\|^{handlers.NEXT_STEP}|,$d' {{input.summary:q}}"


# The default target. It has no output, so it prints the summary even when there is nothing else to do.
rule report:
    input:
        lambda wildcards: list(map(str, ALL_STAMPS + KNOWN_TABLES + KNOWN_FIGURES)),
        lambda wildcards: table_files(wildcards) + figure_files(wildcards),
        page=RUN.report,
        summary=RUN.summary,
    log:
        RUN.state / "report.log",
    localrule: True
    conda:
        "envs/workflow.yaml"
    shell:
        PRINT_SUMMARY


# Where the results really are is read off a rule, since a module's prefix is added only there.
with exit_on_error():
    PLAN = WorkflowPlan(RUN, Path(rules.report.log[0]).parents[1])
    require_room(PLAN.run.working_folder)

# Every target asks for all the stamps, so that none leaves a later stage's outdated results behind.
ALL_STAMPS = PLAN.stamps(*PLAN.digests) + PLAN.retry_stamps


include: "rules/common.smk"
include: "rules/restore.smk"
include: "rules/outdated.smk"
include: "rules/generate.smk"
include: "rules/retrieve.smk"
include: "rules/collect.smk"
include: "rules/judge.smk"
include: "rules/questions.smk"
include: "rules/validate.smk"
include: "rules/screen.smk"
include: "rules/report.smk"


rule tasks:
    input:
        ALL_STAMPS,
        RUN.tasks,


rule episodes:
    input:
        ALL_STAMPS,
        RUN.episodes,


rule verdicts:
    input:
        ALL_STAMPS,
        RUN.verdicts,


rule tables:
    input:
        ALL_STAMPS,
        KNOWN_TABLES,
        table_files,
        summary=RUN.summary,
    log:
        RUN.state / "tables.log",
    localrule: True
    conda:
        "envs/workflow.yaml"
    shell:
        PRINT_SUMMARY


rule figures:
    input:
        ALL_STAMPS,
        KNOWN_FIGURES,
        figure_files,


onstart:
    with exit_on_error():
        on_cluster = workflow.executor_plugin.common_settings.non_local_exec
        if not on_cluster:
            # A shard counts as no core, since it mostly waits, so Snakemake alone cannot keep to --cores.
            keep_to_cores(workflow.cores)
        handlers.on_start(PLAN, on_cluster=on_cluster, is_judged=is_judged())
        if RUN.config.environment != BASIC and any(
            job.name == "collect" for job in workflow.dag.needrun_jobs()
        ):
            # It is imported only here, since it loads every stage.
            from safepro.preflight.environment import build_if_needed

            build_if_needed(PLAN.run)


onsuccess:
    handlers.on_success(PLAN.run)
