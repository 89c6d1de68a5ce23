#!/usr/bin/env bash
# Install this checkout and its pinned dependencies into the environment of the given Python.
# Usage: scripts/install.sh PYTHON
set -euo pipefail
python=${1:?usage: scripts/install.sh PYTHON}
root=$(cd "$(dirname "$0")/.." && pwd)
# Python compiles the few modules that are imported, where pip would compile them all.
install() { "$python" -m pip install --quiet --no-compile --constraint "$root/requirements/pins.txt" "$@"; }

"$python" -c 'import sys; sys.exit(sys.version_info < (3, 10) and "headdiv-fairseq needs Python 3.10 or later")'
echo "Installing torch and fairseq. Where fairseq has no wheel it compiles, which takes a minute or two." >&2
# Most of that time goes to extensions that translation never calls, so they are built side by side, unoptimised.
build_settings=$(mktemp)
trap 'rm -f "$build_settings"' EXIT
printf '[build_ext]\nparallel = %s\n' "$(getconf _NPROCESSORS_ONLN)" > "$build_settings"
export DIST_EXTRA_CONFIG=$build_settings CFLAGS="${CFLAGS:-} -O0 -g0" CXXFLAGS="${CXXFLAGS:-} -O0 -g0"
# fairseq-fixed imports torch while it builds, and an isolated build would download a second one.
install 'setuptools>=70.1' wheel torch numpy cython
if "$python" -c 'import sys; sys.exit(sys.version_info >= (3, 11))'; then
  # Later pips reject official fairseq's omegaconf. Its build must be isolated: beside torch, it compiles files that it lacks.
  install 'pip<24.1'
  install --use-pep517 fairseq
fi
install --no-build-isolation --editable "$root"
