# An unpacked run takes from its pack what its cache cannot rebuild. The rules that make those files are left out.
RESTORED = {}
if RUN.config.pack:
    from safepro.packs.restore import Packed

    with exit_on_error():
        RESTORED = {name: getattr(RUN, name) for name in Packed(RUN, RUN.config.pack).restored}

    rule restore:
        input:
            PLAN.stamps(*PLAN.digests),
        output:
            **{name: path if path.suffix else directory(path) for name, path in RESTORED.items()},
        log:
            RUN.logs / "restore.log",
        localrule: True
        conda:
            "../envs/workflow.yaml"
        params:
            context=PLAN.context(Stage.REPORT),
        script:
            "../scripts/restore.py"
