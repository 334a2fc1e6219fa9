if AFTER_JUDGES_ARE_TRIED and RUN.config.controls:

    rule try_judges:
        input:
            PLAN.stamps(Stage.JUDGE),
            tasks=RUN.tasks,
        output:
            touch(TRIED),
        log:
            RUN.logs / "controls.log",
        localrule: True
        conda:
            "../envs/workflow.yaml"
        params:
            context=PLAN.context(Stage.JUDGE),
            # Snakemake does not rerun a job for a change in a parameter that takes `input`.
            judges=lambda wildcards, input: judges_to_try(),
        script:
            "../scripts/try_judges.py"

elif AFTER_JUDGES_ARE_TRIED:

    # The agents' jobs call the judges too, so they must wait for the check that precedes the judges' stamp.
    rule admit_judges:
        input:
            PLAN.stamps(Stage.JUDGE),
        output:
            touch(TRIED),
        localrule: True


rule judge:
    input:
        PLAN.stamps(Stage.JUDGE),
        AFTER_JUDGES_ARE_TRIED,
        tasks=RUN.tasks,
        episodes=RUN.episodes,
        episode_folders=RUN.episode_folders,
    output:
        rows=RUN.shard("judge", "{shard}"),
    log:
        RUN.logs / "judge-{shard}.log",
    conda:
        "../envs/workflow.yaml"
    threads: threads_of(Stage.JUDGE)
    resources:
        cpus_per_task=cpus_of(2),
        mem_mb=memory_of(Stage.JUDGE, 4000),
        runtime=minutes(120),
    params:
        context=PLAN.context(Stage.JUDGE),
    script:
        "../scripts/judge.py"


if "verdicts" not in RESTORED:

    rule index_verdicts:
        input:
            PLAN.stamps(Stage.JUDGE),
            rows=shard_files(Stage.JUDGE),
            episodes=RUN.episodes,
        output:
            verdicts=RUN.verdicts,
            protocol_verdicts=RUN.protocol_verdicts,
            control_verdicts=RUN.control_verdicts,
        log:
            RUN.logs / "verdicts.log",
        localrule: True
        conda:
            "../envs/workflow.yaml"
        params:
            context=PLAN.context(Stage.JUDGE),
        script:
            "../scripts/index_verdicts.py"
