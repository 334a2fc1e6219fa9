# Conda itself, with which the tests run `snakemake --sdm conda`. No run needs it.
channels:
- conda-forge
dependencies:
- conda >=24.7
- python 3.11.*
