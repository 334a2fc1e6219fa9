# Reads the text in pictures for a judge that takes no images.
channels:
- conda-forge
dependencies:
- tesseract>=5.5
