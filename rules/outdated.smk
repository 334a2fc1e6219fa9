# A stage's stamp is named after all that shapes the stage, so only a real change calls for a new one.
# Forcing a rule to run again therefore leaves the other results alone.
if PLAN.changed:

    # It comes before everything else, so that a run which it stops has neither spent nor removed anything.
    rule check_upgrade:
        output:
            temp(touch(RUN.state / "upgrade.checked")),
        log:
            RUN.logs / "upgrade.log",
        localrule: True
        conda:
            "../envs/workflow.yaml"
        params:
            context=PLAN.context(Stage.REPORT),
            inputs=lambda wildcards: PLAN.inputs,
        script:
            "../scripts/check_upgrade.py"

    rule remove_outdated:
        input:
            rules.check_upgrade.output if PLAN.may_be_upgrade and "verdicts" not in RESTORED else [],
        output:
            PLAN.new_stamps,
        log:
            RUN.logs / "outdated.log",
        localrule: True
        conda:
            "../envs/workflow.yaml"
        params:
            outdated=lambda wildcards: PLAN.outdated(),
            notes=lambda wildcards: PLAN.notes_for_later_releases(),
        script:
            "../scripts/remove_outdated.py"
