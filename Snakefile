"""safepro: tasks, episodes, verdicts, tables, figures, report. docs/architecture.md is the map."""

from safepro.cli.workflow import Workflow

# No `configfile:` directive: Snakemake would merge it into the user's config key by key.
safepro = Workflow.load(config)
RUN = safepro.run


include: "rules/common.smk"
include: "rules/retrieve.smk"
include: "rules/collect.smk"
include: "rules/judge.smk"
include: "rules/report.smk"
include: "rules/targets.smk"


onstart:
    safepro.start()


onsuccess:
    safepro.succeed()


onerror:
    safepro.fail()
