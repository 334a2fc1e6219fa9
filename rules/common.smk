ENVIRONMENT = str(ENVS / "workflow.yaml")


def threads_of(stage):
    """A lane of remote models mostly waits, so it counts as no core here. A local model takes the machine."""
    return lambda wildcards: workflow.cores if safepro.lanes[stage][wildcards.lane].is_local else 0


def cpus_of(cores):
    """What a cluster is asked for, since it cannot be asked for none."""
    return lambda wildcards, threads: threads or cores


def memory_of(stage, megabytes):
    def memory(wildcards, attempt):
        weights = 8000 * safepro.lanes[stage][wildcards.lane].is_local
        return (megabytes + weights) * 2 ** (attempt - 1)

    return memory


def minutes(first):
    return lambda wildcards, attempt: first * 2 ** (attempt - 1)


wildcard_constraints:
    lane=r"[\w-]+",


# A stage's stamp is named after all that shapes the stage. A new one reruns it and clears its old results.
rule stamp:
    output:
        RUN.state / "{stage}" / "{digest}.stamp",
    log:
        RUN.state / "{stage}" / "{digest}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        outdated=lambda wildcards: safepro.outdated_by(wildcards.stage),
    shell:
        "rm -rf {params.outdated:q} && touch {output:q}"
