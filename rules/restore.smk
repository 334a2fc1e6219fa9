# An unpacked run takes from its pack what its cache cannot rebuild.
if safepro.restored:

    rule restore:
        input:
            safepro.stamps(),
        output:
            safepro.restored,
        log:
            RUN.logs / "restore.log",
        localrule: True
        conda:
            ENVIRONMENT
        script:
            "../scripts/restore.py"

    for other in workflow.rules:
        if other.name != "restore":
            workflow.ruleorder("restore", other.name)
