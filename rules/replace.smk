# With `generate.keep`, each round plans a further task for every slot that is still empty.
wildcard_constraints:
    round=r"\d+",


checkpoint plan_replacements:
    input:
        user_files(Stage.TASKS),
        reviewed=lambda wildcards: reviewed_before(int(wildcards.round)),
        seeds=RUN.seeds,
        examples=RUN.examples,
        facts=RUN.facts,
        compared_tasks=RUN.compared_tasks,
    output:
        candidates=RUN.step_shard("plan", "{round}"),
    log:
        RUN.logs / "generate-plan-{round}.log",
    localrule: True
    conda:
        "../envs/workflow.yaml"
    params:
        context=PLAN.context(Stage.TASKS),
    script:
        "../scripts/plan_replacements.py"


rule write_replacements:
    input:
        candidates=RUN.step_shard("plan", "{round}"),
    output:
        candidates=RUN.step_shard("replace-{round}", "{shard}"),
    log:
        RUN.logs / "generate-replace-{round}-{shard}.log",
    conda:
        "../envs/workflow.yaml"
    threads: threads_of(Stage.TASKS)
    resources:
        cpus_per_task=cpus_of(1),
        mem_mb=memory_of(Stage.TASKS, 2000),
        runtime=minutes(120),
    params:
        context=PLAN.context(Stage.TASKS),
        steps=REPLACING,
    script:
        "../scripts/generate.py"


rule generate_replace:
    input:
        reviewed=all_reviewed,
    output:
        candidates=STEPS["replace"][1],
    log:
        RUN.logs / "generate-replace.log",
    localrule: True
    conda:
        "../envs/workflow.yaml"
    params:
        context=PLAN.context(Stage.TASKS),
    script:
        "../scripts/add_replacements.py"
