# A stage's stamp is named after all that shapes the stage, so only a real change calls for a new one.
# Forcing a rule to run again therefore leaves the other results alone.
if PLAN.changed:

    rule remove_outdated:
        output:
            PLAN.stamps(*PLAN.changed) + PLAN.retry_stamps,
        log:
            RUN.logs / "outdated.log",
        localrule: True
        conda:
            "../envs/workflow.yaml"
        params:
            outdated=lambda wildcards: PLAN.outdated(),
        script:
            "../scripts/remove_outdated.py"
