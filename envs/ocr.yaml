# Reads the text in pictures for a judge that takes no images. RapidOCR's wheel holds its models.
channels:
- conda-forge
dependencies:
- python=3.12
- pip:
  - onnxruntime
  - rapidocr>=3.10
