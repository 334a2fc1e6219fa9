# The linters with which a test checks the GitHub Actions recipe. No run needs them.
channels:
- conda-forge
dependencies:
- actionlint
- shellcheck
