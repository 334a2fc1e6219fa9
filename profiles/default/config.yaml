# Snakemake applies this folder on top of any --profile, so it holds only what every run needs.
nolock: true            # its lock outlives a killed run; the workflow takes one that does not
rerun-incomplete: true
keep-going: true        # one failing model does not stop the others
