if not RESTORED:

    rule prepare_tasks:
        input:
            PLAN.stamps(Stage.TASKS),
            user_files(Stage.TASKS),
            dataset=DATASET,
        output:
            tasks=RUN.tasks,
            skipped_tasks=RUN.skipped_tasks,
        log:
            RUN.logs / "tasks.log",
        localrule: True
        conda:
            "../envs/workflow.yaml"
        params:
            context=PLAN.context(Stage.TASKS),
            has_web_search=bool(RUN.config.web and RUN.config.web.search),
        script:
            "../scripts/prepare_tasks.py"
