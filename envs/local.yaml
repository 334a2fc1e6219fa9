# Runs the local models. conda-forge's torch is a CPU build, a tenth of the size of PyPI's.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pytorch-cpu
  - pip:
      - huggingface-hub
      - jinja2
      - llguidance
      - tqdm
      - transformers
