#!/usr/bin/env bash
# Install this checkout and its pinned dependencies into the environment of the given Python.
# Usage: scripts/install.sh PYTHON
set -euo pipefail
python=${1:?usage: scripts/install.sh PYTHON}
root=$(cd "$(dirname "$0")/.." && pwd)
# pip would compile every module, and few are ever imported. The last line compiles those.
install() { "$python" -m pip install --quiet --no-compile --constraint "$root/requirements/pins.txt" "$@"; }

"$python" -c 'import sys; sys.exit(sys.version_info < (3, 10) and "headdiv-fairseq needs Python 3.10 or later")'
echo "Installing torch and fairseq. Where fairseq has no wheel it compiles, which takes a minute or two." >&2
# Most of that time goes to extensions that translation never calls, so they are built side by side, unoptimised.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
printf '[build_ext]\nparallel = %s\n' "$(getconf _NPROCESSORS_ONLN)" > "$scratch/build.cfg"
# With ninja, torch writes one build file for all extensions, and those built side by side overwrite it.
ln -s "$(type -P false)" "$scratch/ninja"
export PATH=$scratch:$PATH DIST_EXTRA_CONFIG=$scratch/build.cfg CFLAGS="${CFLAGS:-} -O0 -g0" CXXFLAGS="${CXXFLAGS:-} -O0 -g0"
# fairseq-fixed imports torch while it builds, and an isolated build would download a second one.
install 'setuptools>=70.1' wheel torch numpy cython
if "$python" -c 'import sys; sys.exit(sys.version_info >= (3, 11))'; then
  # Later pips reject official fairseq's omegaconf. Its build must be isolated: beside torch, it compiles files that it lacks.
  install 'pip<24.1'
  install --use-pep517 fairseq
fi
install --no-build-isolation --editable "$root"
# fairseq looks for a bare --user-dir name beside itself, where an editable install leaves nothing.
# The link goes into pip's record, so that uninstalling removes it.
packages=$("$python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
ln -sfn "$root/headdiv_fairseq" "$packages/headdiv_fairseq"
for record in "$packages"/headdiv_fairseq-*.dist-info/RECORD; do echo "headdiv_fairseq,," >> "$record"; done
PYTHONDONTWRITEBYTECODE='' "$python" -c 'import logging; logging.disable(); import fairseq, headdiv_fairseq._loading.hub.weights'
