#!/usr/bin/env bash
# Install this checkout and its pinned dependencies into the environment of the given Python.
# Usage: scripts/install.sh PYTHON
set -euo pipefail
python=${1:?usage: scripts/install.sh PYTHON}
root=$(cd "$(dirname "$0")/.." && pwd)
install() { "$python" -m pip install --quiet --constraint "$root/requirements/pins.txt" "$@"; }

"$python" -c 'import sys; sys.exit(sys.version_info < (3, 10) and "headdiv-fairseq needs Python 3.10 or later")'
if "$python" -c 'import sys; sys.exit(sys.version_info >= (3, 11))'; then
  # Later pips reject the omegaconf that official fairseq needs.
  install 'pip<24.1'
fi
# fairseq imports torch while it builds, and an isolated build would download a second one.
install 'setuptools>=70.1' wheel torch numpy cython
echo "Installing fairseq. Where it has no wheel it compiles, which takes a few minutes." >&2
install --no-build-isolation --editable "$root"
