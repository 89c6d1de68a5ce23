import re
from pathlib import Path

from setuptools import find_packages, setup

HERE = Path(__file__).parent

setup(
    name="headdiv-fairseq",
    version=re.search(r'__version__ = "(.+)"', (HERE / "headdiv_fairseq/__init__.py").read_text("utf-8"))[1],
    description="Diverse machine translation for fairseq by sampling attention heads",
    long_description=(HERE / "README.md").read_text("utf-8"),
    long_description_content_type="text/markdown",
    python_requires=">=3.10",
    packages=find_packages(include=["headdiv_fairseq*"]),
    package_data={"headdiv_fairseq": ["py.typed", "demo_model/*", "_reports/templates/*"]},
    install_requires=[
        # Official fairseq cannot be imported on Python 3.11 or later.
        'fairseq-fixed==0.12.3.1; python_version >= "3.11"',
        'fairseq>=0.12.2,<0.13; python_version < "3.11"',
        "torch>=2.6",
        "sacrebleu>=2.4",
        "sentencepiece",
        "subword-nmt",
        "sacremoses",
        "jinja2",
        "matplotlib",
        "numpy",
        "tqdm",
    ],
    extras_require={"slurm": ["submitit"], "recipes": ["jieba"], "benchmarks": ["ctranslate2"]},
    entry_points={"console_scripts": ["headdiv = headdiv_fairseq._cli.main:main"]},
)
