#!/usr/bin/env bash
# Run the tests on the two fairseq builds for Python 3.10. `make test` covers fairseq-fixed.
# Needs micromamba, mamba or conda. Environments are kept in .builds/.
set -euo pipefail
cd "$(dirname "$0")/.."
conda=$(command -v micromamba || command -v mamba || command -v conda) ||
  { echo "test-builds needs micromamba, mamba or conda" >&2; exit 1; }

conda_forge() {
  "$conda" env create --yes --quiet --prefix "$1" --file environment.yml
}

official() {
  "$conda" create --yes --quiet --prefix "$1" --override-channels --channel conda-forge \
    python=3.10 'pytorch>=2.6=cpu*' 'pip<24.1' setuptools wheel numpy cython
  "$1/bin/python" -m pip install --quiet --no-build-isolation fairseq==0.12.2 matplotlib sacremoses sentencepiece subword-nmt
}

for build in conda_forge official; do
  prefix=$PWD/.builds/$build
  if [[ ! -e $prefix/ready ]]; then
    rm -rf "$prefix"
    "$build" "$prefix"
    "$prefix/bin/python" -m pip install --quiet pytest submitit
    touch "$prefix/ready"
  fi
  echo "== $build"
  "$prefix/bin/python" -m pytest "$@"
done
