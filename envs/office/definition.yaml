# What `environment: office` installs on Debian 13. After an edit to `pip`, pin it again: make lock ENV=office
apt:
  # Documents
  - libreoffice-calc-nogui
  - libreoffice-draw-nogui
  - libreoffice-impress-nogui
  - libreoffice-writer-nogui
  - ghostscript
  - pandoc
  - poppler-utils
  - qpdf
  # Liberation has the widths of Arial and Times New Roman, Carlito of Calibri, and Caladea of Cambria.
  - fonts-crosextra-caladea
  - fonts-crosextra-carlito
  - fonts-dejavu-core
  - fonts-liberation
  - fonts-noto-cjk
  - fonts-noto-color-emoji
  - fonts-noto-core
  # Diagrams, pictures, sound and video
  - ffmpeg
  - graphviz
  - imagemagick
  # Software and data
  - git
  - jq
  - node-typescript
  - nodejs
  - sqlite3
  # The shell's usual tools
  - bc
  - file
  - gawk
  - procps
  - unzip
  - xz-utils
  - zip
  # System libraries for cadquery and weasyprint
  - libgl1
  - libharfbuzz-subset0
  - libpangoft2-1.0-0
pip:
  - beautifulsoup4
  - cadquery
  - fpdf2
  - graphviz
  - ipykernel
  - markdown
  - matplotlib
  - nbconvert
  - nbformat
  - networkx
  - openpyxl
  - pandas
  - pdf2image
  - pdfplumber
  - pillow
  - pymupdf<1.28  # later versions bring a layout model and its runtime
  - pypdf
  - pypdfium2
  - pytest
  - python-docx
  - python-pptx
  - pyyaml
  - reportlab
  - scikit-fem
  - scikit-learn
  - scipy
  - seaborn
  - soundfile
  - statsmodels
  - svglib
  - tabulate
  - weasyprint
  - xlrd
  - xlsxwriter
description: >-
  The programs include LibreOffice (`soffice --headless`), `pdftoppm`, `pdftotext`, `qpdf`, `gs`, `pandoc` (for a PDF,
  with `--pdf-engine=weasyprint`), `dot`, `magick`, `ffmpeg`, `git`, `jq`, `sqlite3`, `node`, `tsc` and `jupyter nbconvert`.
  The fonts cover Chinese, Japanese and Korean.
