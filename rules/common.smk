import re
from itertools import count

from safepro.utils.errors import SafeproError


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


def of_branch(name):
    """A branch has its own stamp and files, so that a change to another leaves it alone."""
    files = [local(str(path)) for path in PLAN.branches[name].user_files]
    return lambda wildcards: [*map(str, PLAN.branch_stamps(name)), *files]


def shards_of(step):
    return [RUN.step_shard(step, name) for name in PLAN.shards[Stage.TASKS]]


def reviewed_before(number):
    """The files of the reviewed tasks: those planned at first, then each earlier round of replacements."""
    rounds = [path for earlier in range(1, number) for path in shards_of(f"replace-{earlier}")]
    return list(map(str, [STEPS["review"][1], *rounds]))


def all_reviewed(wildcards):
    """Rounds follow each other until one has nothing to plan."""
    for number in count(1):
        if not Path(checkpoints.plan_replacements.get(round=number).output.candidates).stat().st_size:
            return reviewed_before(number)


def dataset_files(wildcards):
    with exit_on_error():
        if not DATASET:
            raise SafeproError("The target `dataset` needs a `generate:` key, as in config/generate.yaml.")
    return list(map(str, DATASET))


def rendered(checkpoint, name, suffixes):
    folder = Path(checkpoint.get().output.rendered)
    with exit_on_error():
        if not (folder / f"{name}{suffixes[0]}").exists():
            raise SafeproError(f"This run has no '{name}'. {PLAN.run.omitted_tables} says how to get more.")
    return [local(str(folder / f"{name}{suffix}")) for suffix in suffixes]


def published(rendered_folder, folder):
    """The files to which those in a checkpoint's output are copied."""
    names = sorted(path.name for path in Path(rendered_folder).glob("[!.]*"))
    return [str(folder / name) for name in names if re.match(PUBLISHED_NAME, name)]


def table_files(wildcards):
    return published(checkpoints.tabulate.get().output.rendered, RUN.tables)


def figure_files(wildcards):
    return published(checkpoints.plot.get().output.rendered, RUN.figures)


wildcard_constraints:
    shard=r"[\w-]+",


def is_judged():
    """Whether the target needs the verdicts."""
    return any(job.rule is rules.judge.rule for job in workflow.dag.jobs)


def judges_to_try():
    """None if the target stops before the verdicts, or if no agent is to be paid for."""
    config = RUN.config
    if not is_judged() or config.offline or all(config.models[name].is_local for name in config.agent_models):
        return []
    # This job runs beside Snakemake, and a cluster's login node is no place for a local model.
    on_cluster = workflow.non_local_exec
    return [name for name in config.judges if not (on_cluster and config.models[name].is_local)]
