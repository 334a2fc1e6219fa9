def user_files(stage):
    """The files that the config names. They are relative to the working folder, also in a module."""
    return lambda wildcards: [local(path) for path in PLAN.user_files(stage)]


def shard_files(stage, suffix=".json", folder=None):
    return [RUN.shard(folder or stage, name).with_suffix(suffix) for name in PLAN.shards[stage]]


def threads_of(stage):
    """A shard of remote models mostly waits, so it counts as no core. A local model takes the machine."""
    return lambda wildcards: workflow.cores if PLAN.shards[stage][wildcards.shard].is_local else 0


def cpus_of(cores):
    """What a cluster is asked for, since it cannot be asked for none."""
    return lambda wildcards, threads: threads or cores


def memory_of(stage, megabytes):
    def memory(wildcards, attempt):
        weights = 8000 * PLAN.shards[stage][wildcards.shard].is_local
        return (megabytes + weights) * 2 ** (attempt - 1)

    return memory


def minutes(first):
    return lambda wildcards, attempt: first * 2 ** (attempt - 1)


wildcard_constraints:
    shard=r"[\w-]+",


# A stage's stamp is named after all that shapes the stage, so only a real change calls for a new one.
# Forcing a rule to run again therefore leaves the other results alone.
if PLAN.changed:

    rule remove_outdated:
        output:
            touch(PLAN.stamps(*PLAN.changed)),
        log:
            RUN.logs / "outdated.log",
        localrule: True
        conda:
            "../envs/workflow.yaml"
        params:
            outdated=lambda wildcards: PLAN.outdated(),
        script:
            "../scripts/remove_outdated.py"
