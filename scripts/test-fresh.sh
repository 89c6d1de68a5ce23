#!/usr/bin/env bash
# Install HEAD as docs/install.md says for plain pip, with whatever versions pip resolves today, and run it.
# Usage: scripts/test-fresh.sh PYTHON
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

git clone --quiet "$root" source
"${1:?usage: scripts/test-fresh.sh PYTHON}" -m venv env
PATH=$scratch/env/bin:$PATH
install() { python -m pip install --quiet --no-compile "$@"; }
export CFLAGS="-O0 -g0" CXXFLAGS="-O0 -g0" # fairseq's extensions, which take minutes to optimise
if python -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
  install torch numpy cython "setuptools>=70.1" wheel
  install --no-build-isolation ./source
else
  install 'pip<24.1'
  install ./source
fi
rm -rf source
python -m pip check
cd "$root"
expected=$((5 * $(wc -l < examples/sentences.de)))
[[ $(headdiv translate examples/sentences.de --fill | grep -c .) == "$expected" ]]
[[ $(examples/interactive.sh | grep -c .) == "$expected" ]]
examples/demo.sh
echo ok
