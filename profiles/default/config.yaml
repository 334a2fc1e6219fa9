# Snakemake applies this folder on top of any --profile, so it holds only what every run needs.
nolock: true            # its lock outlives a killed run; the workflow takes one that does not
rerun-incomplete: true
keep-going: true        # one failing model does not stop the others

# Snakemake cannot start if it cannot write to ~/.cache, unless it is told that its source cache is not shared.
__use_yte__: true
__definitions__:
  - from safepro.utils.locations import has_own_cache
?if not has_own_cache("snakemake"):
  shared-fs-usage: [persistence, input-output, software-deployment, software-deployment-cache, sources, storage-local-copies]
