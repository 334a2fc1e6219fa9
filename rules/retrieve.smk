rule prepare_tasks:
    input:
        safepro.stamp("tasks"),
    output:
        tasks=RUN.tasks,
        skipped=RUN.skipped_tasks,
    log:
        RUN.logs / "tasks.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/prepare_tasks.py"
