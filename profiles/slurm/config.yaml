# snakemake --profile profiles/slurm --configfile my.yaml    (docs/cluster.md)
# Memory and run time are set in the rules, and double with each retry.
executor: slurm
jobs: 100
local-cores: 2
cores: 16                   # the most that one job asks for; only local models take this many
retries: 2
latency-wait: 60            # NFS shows a new file late
slurm-status-command: squeue
# default-resources:
#   slurm_account: my-project
#   slurm_partition: short
