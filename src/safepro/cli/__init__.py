"""The `safepro` command, and the only code that knows of Snakemake."""
