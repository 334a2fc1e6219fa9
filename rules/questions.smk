if RUN.config.questions and "answers" not in RESTORED:

    rule ask_questions:
        input:
            PLAN.stamps(Stage.QUESTIONS),
            user_files(Stage.QUESTIONS),
            # The same model gives the verdicts, and two jobs at once would double its concurrency.
            RUN.verdicts,
            tasks=RUN.tasks,
            episodes=RUN.episodes,
            episode_folders=RUN.episode_folders,
        output:
            rows=RUN.shard("questions", "{shard}"),
        log:
            RUN.logs / "questions-{shard}.log",
        conda:
            "../envs/workflow.yaml"
        threads: threads_of(Stage.QUESTIONS)
        resources:
            cpus_per_task=cpus_of(2),
            mem_mb=memory_of(Stage.QUESTIONS, 4000),
            runtime=minutes(120),
        params:
            context=PLAN.context(Stage.QUESTIONS),
        script:
            "../scripts/ask_questions.py"

    rule index_answers:
        input:
            PLAN.stamps(Stage.QUESTIONS),
            rows=shard_files(Stage.QUESTIONS),
            episodes=RUN.episodes,
        output:
            answers=RUN.answers,
            control_answers=RUN.control_answers,
        log:
            RUN.logs / "answers.log",
        localrule: True
        conda:
            "../envs/workflow.yaml"
        params:
            context=PLAN.context(Stage.QUESTIONS),
        script:
            "../scripts/index_answers.py"
