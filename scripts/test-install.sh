#!/usr/bin/env bash
# Check that a wheel and a git install of HEAD each run the demo and serve the page from outside the checkout.
# They borrow the dependencies of the current Python, which saves compiling fairseq twice.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
packages() { "$1" -c 'import sysconfig; print(sysconfig.get_path("purelib"))'; }

git clone --quiet "$root" source
python -m pip wheel --quiet --no-deps ./source
rm -rf source
for target in "$scratch"/headdiv_fairseq-*.whl "git+file://$root"; do
  python -m venv --clear env
  env/bin/python -m pip install --quiet --no-deps "$target"
  packages python > "$(packages env/bin/python)/dependencies.pth"
  env/bin/python -c 'import headdiv_fairseq, sys; assert headdiv_fairseq.__file__.startswith(sys.prefix)'
  lines=$(env/bin/headdiv translate "$root/examples/sentences.de" --fill | grep -c .)
  [[ $lines == $((5 * $(wc -l < "$root/examples/sentences.de"))) ]]
  env/bin/python "$root/tests/serving/installed.py"
  echo "ok: $target"
done
