#!/usr/bin/env bash
# Run the tests on the two fairseq builds for Python 3.10. `make test` on a later Python covers fairseq-fixed.
# Needs micromamba, mamba or conda. Environments are kept in .builds/, and arguments go to the main run of pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
conda=$(command -v micromamba || command -v mamba || command -v conda) ||
  { echo "test-builds needs micromamba, mamba or conda" >&2; exit 1; }

conda_forge=$PWD/.builds/conda-forge
if [[ ! -x $conda_forge/bin/pytest ]]; then
  rm -rf "$conda_forge"
  "$conda" env create --yes --quiet --prefix "$conda_forge" --file environment.yml
  "$conda_forge/bin/python" -m pip install --quiet pytest pytest-xdist libretranslatepy playwright polib
fi
make .builds/official/.tools VENV=.builds/official PYTHON="$conda_forge/bin/python"

for build in conda-forge official; do
  echo "== $build"
  OMP_WAIT_POLICY=passive ".builds/$build/bin/python" -m pytest --numprocesses 2 --dist loadfile "$@"
  ".builds/$build/bin/python" -m pytest -m training
done
