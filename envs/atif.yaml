# Harbor, whose validator checks our trajectories in a test. No run needs it.
channels:
- conda-forge
dependencies:
- python=3.12
- pip:
  - harbor
