# All that an agent can run. After an edit, pin it again: python envs/relock.py sandbox
channels:
  - conda-forge
dependencies:
  - bubblewrap
  - python=3.12
  - bash
  - coreutils
  - diffutils
  - file
  - findutils
  - gawk
  - grep
  - gzip
  - procps-ng
  - sed
  - tar
  - unzip
  - which
  - zip
  - pip:
      - matplotlib
      - openpyxl
      - pandas
      - pypdf
      - python-docx
      - python-pptx
      - reportlab
      - svglib
