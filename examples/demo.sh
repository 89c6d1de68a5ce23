#!/usr/bin/env bash
# Five translations of each example: from the built-in model, and then from one on the Hugging Face hub.
set -euo pipefail
cd "$(dirname "$0")"

echo "== The built-in model, German to English, on image captions"
headdiv translate sentences.de --variety 0.3

echo "== google-t5/t5-small, English to German, on news (a download of 240 MB, once)"
# Where the hub is out of reach, headdiv says so in one line.
headdiv translate news.en --model google-t5/t5-small --source-lang en --target-lang de --variety 0.3 || true
