# safepro: tasks, episodes, verdicts, tables, figures, report. docs/architecture.md is the map.

import signal

from safepro.cli.forking import fork_scripts

signal.signal(signal.SIGINT, signal.SIG_DFL)  # until a job starts, Ctrl-C has nothing to tidy up
fork_scripts()

from safepro.cli.workflow import Workflow
from safepro.records.locations import ENVS

# No `configfile:` directive: Snakemake would merge it into the user's config key by key.
safepro = Workflow.load(config)
RUN = safepro.run


include: "rules/common.smk"
include: "rules/stamp.smk"
include: "rules/retrieve.smk"
include: "rules/generate.smk"
include: "rules/collect.smk"
include: "rules/import.smk"
include: "rules/judge.smk"
include: "rules/validate.smk"
include: "rules/screen.smk"
include: "rules/report.smk"
include: "rules/restore.smk"


# Every target asks for all the stamps, so that none leaves a later stage's outdated results behind.


# Having no output, it always runs. So the table is printed even when there was nothing else to do.
rule report:
    default_target: True
    input:
        safepro.stamps(),
        rules.tabulate.output,
        rules.plot.output,
        RUN.report,
    log:
        RUN.state / "report.log",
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


onstart:
    safepro.start(on_cluster=workflow.non_local_exec)


onsuccess:
    safepro.succeed({target.name for target in workflow.dag.targetrules})


onerror:
    safepro.fail()
