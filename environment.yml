# conda env create -f environment.yml && conda activate headdiv && pip install --no-deps .
name: headdiv
channels:
  - conda-forge
dependencies:
  - python=3.10
  - fairseq=0.12.3
  - pytorch>=2.6=cpu*  # for a GPU, write cuda* in place of cpu*
  - protobuf
  - sacrebleu>=2.4,<2.7
  - sentencepiece
  - pip
  - pip:
      - ahocorasick-rs
      - babel
      - bm25s
      - chardet>=7.8,<8
      - emoji
      - fastapi
      - langcodes
      - linkify-it-py
      - matplotlib
      - openai
      - openpyxl
      - platformdirs
      - py3langid
      - pyromark
      - python-docx
      - python-multipart
      - rapidfuzz
      - sacremoses
      - sentencex
      - simplemma>=2,<3
      - subword-nmt
      - tabulate>=0.9
      - transformers>=5.20,<6
      - unicode-rbnf
      - uvicorn
      - xopen
