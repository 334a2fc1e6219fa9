rule import_episodes:
    input:
        safepro.stamp("collect"),
        tasks=RUN.tasks,
    output:
        RUN.shard("import", "all"),
        RUN.unmatched,
    log:
        RUN.logs / "import.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/import_episodes.py"
