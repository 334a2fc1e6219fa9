DATASET_FILES = (
    "tasks.jsonl",
    "tasks.parquet",
    "safepro.json",
    "rejects.jsonl",
    "spend.parquet",
    "README.md",
)
DATASET = [RUN.dataset / name for name in DATASET_FILES if RUN.config.generate]


rule prepare_tasks:
    input:
        safepro.stamp("tasks"),
        DATASET,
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
