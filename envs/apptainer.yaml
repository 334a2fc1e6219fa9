# Runs the sandbox where bubblewrap cannot, if the machine has no Apptainer of its own.
channels:
  - conda-forge
dependencies:
  - apptainer
