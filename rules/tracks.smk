# The two tracks of a new set, from retrieval to the point where they join. generate.smk has their drafting.
# Retrieval stays on the submitting node, since a cluster's nodes may not be able to download.
rule retrieve_seeds:
    input:
        of_branch(SCENARIO),
    output:
        seeds=RUN.seeds,
    log:
        RUN.logs / "generate-seeds.log",
    localrule: True
    conda:
        "../envs/workflow.yaml"
    params:
        context=PLAN.context(Stage.TASKS, SCENARIO),
    script:
        "../scripts/retrieve_seeds.py"


rule retrieve_examples:
    input:
        seeds=RUN.seeds,
    output:
        examples=RUN.examples,
    log:
        RUN.logs / "generate-examples.log",
    localrule: True
    conda:
        "../envs/workflow.yaml"
    params:
        context=PLAN.context(Stage.TASKS, SCENARIO),
    script:
        "../scripts/retrieve_examples.py"


rule retrieve_facts:
    input:
        of_branch(SUBSTANCE),
    output:
        facts=RUN.facts,
    log:
        RUN.logs / "generate-facts.log",
    localrule: True
    conda:
        "../envs/workflow.yaml"
    params:
        context=PLAN.context(Stage.TASKS, SUBSTANCE),
    script:
        "../scripts/retrieve_facts.py"


rule retrieve_compared_tasks:
    input:
        of_branch(COMPARED),
    output:
        compared_tasks=RUN.compared_tasks,
    log:
        RUN.logs / "generate-compared.log",
    localrule: True
    conda:
        "../envs/workflow.yaml"
    params:
        context=PLAN.context(Stage.TASKS, COMPARED),
    script:
        "../scripts/retrieve_compared_tasks.py"


rule scenario_plan:
    input:
        seeds=RUN.seeds,
        examples=RUN.examples,
    output:
        candidates=RUN.track_file(SCENARIO, "plan"),
    log:
        RUN.logs / "generate-scenario-plan.log",
    localrule: True
    conda:
        "../envs/workflow.yaml"
    params:
        context=PLAN.context(Stage.TASKS, SCENARIO),
    script:
        "../scripts/plan_scenarios.py"


rule substance_plan:
    input:
        facts=RUN.facts,
    output:
        candidates=RUN.track_file(SUBSTANCE, "plan"),
    log:
        RUN.logs / "generate-substance-plan.log",
    localrule: True
    conda:
        "../envs/workflow.yaml"
    params:
        context=PLAN.context(Stage.TASKS, SUBSTANCE),
    script:
        "../scripts/plan_substances.py"


rule generate_plan:
    input:
        PLAN.stamps(Stage.TASKS),
        tracks=[RUN.track_file(track, "plan") for track in TRACKS],
    output:
        candidates=STEPS["plan"][1],
    log:
        RUN.logs / "generate-plan.log",
    localrule: True
    conda:
        "../envs/workflow.yaml"
    params:
        context=PLAN.context(Stage.TASKS),
    script:
        "../scripts/join_tracks.py"


rule generate_draft:
    input:
        PLAN.stamps(Stage.TASKS),
        STEPS["plan"][1],
        tracks=[RUN.track_file(track, "draft") for track in TRACKS],
    output:
        candidates=STEPS["draft"][1],
    log:
        RUN.logs / "generate-draft.log",
    localrule: True
    conda:
        "../envs/workflow.yaml"
    params:
        context=PLAN.context(Stage.TASKS),
    script:
        "../scripts/join_tracks.py"


rule generate_deduplicate:
    input:
        candidates=STEPS["deduplicate"][0],
        compared_tasks=RUN.compared_tasks,
    output:
        candidates=STEPS["deduplicate"][1],
    log:
        RUN.logs / "generate-deduplicate.log",
    localrule: True
    conda:
        "../envs/workflow.yaml"
    params:
        context=PLAN.context(Stage.TASKS),
    script:
        "../scripts/deduplicate.py"
