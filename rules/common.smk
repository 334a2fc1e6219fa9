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
