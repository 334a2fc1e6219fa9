# Inspect AI, which `make bench` compares safepro with.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip:
      - inspect-ai==0.3.298
      - openai
      - openpyxl
      - python-docx
