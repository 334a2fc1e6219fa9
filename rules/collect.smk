# The agents wait for the judges to be tried. Only the order matters, so a new judge reruns no agent.
TRIED = RUN.state / "judges.tried"
AFTER_JUDGES_ARE_TRIED = [ancient(TRIED)] if PLAN.shards[Stage.COLLECT] and not RESTORED else []


rule collect:
    input:
        PLAN.stamps(Stage.COLLECT),
        AFTER_JUDGES_ARE_TRIED,
        tasks=RUN.tasks,
    output:
        rows=RUN.shard("collect", "{shard}"),
        folders=temp(directory(RUN.shards / "collect" / "{shard}")),
    log:
        RUN.logs / "collect-{shard}.log",
    conda:
        "../envs/workflow.yaml"
    threads: threads_of(Stage.COLLECT)
    resources:
        cpus_per_task=cpus_of(4),
        mem_mb=memory_of(Stage.COLLECT, 8000),
        runtime=minutes(240),
    params:
        context=PLAN.context(Stage.COLLECT),
        claim_judges=RUN.config.claim_judges,
        # Snakemake does not rerun a job for a change in a parameter that takes `input`.
        judging=lambda wildcards, input: PLAN.context(Stage.JUDGE),
    script:
        "../scripts/collect.py"


if not RESTORED:

    rule import_episodes:
        input:
            PLAN.stamps(Stage.COLLECT),
            user_files(Stage.COLLECT),
            tasks=RUN.tasks,
        output:
            rows=RUN.imported_rows,
            folders=temp(directory(RUN.imported_folders)),
            unmatched=RUN.unmatched,
        log:
            RUN.logs / "import.log",
        localrule: True
        conda:
            "../envs/workflow.yaml"
        params:
            context=PLAN.context(Stage.COLLECT),
        script:
            "../scripts/import_episodes.py"


if "episodes" not in RESTORED:

    rule index_episodes:
        input:
            rows=shard_files(Stage.COLLECT) + [RUN.imported_rows] * bool(RUN.config.imports),
            folders=shard_files(Stage.COLLECT, "") + [RUN.imported_folders] * bool(RUN.config.imports),
            tasks=RUN.tasks,
        output:
            episodes=RUN.episodes,
            provenance=RUN.provenance,
            episode_folders=directory(RUN.episode_folders),
        log:
            RUN.logs / "episodes.log",
        localrule: True
        conda:
            "../envs/workflow.yaml"
        params:
            context=PLAN.context(Stage.COLLECT),
        script:
            "../scripts/index_episodes.py"
