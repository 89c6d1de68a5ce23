#!/usr/bin/env bash
# The plain command: with the built-in model, and then with one from the Hugging Face hub.
set -euo pipefail
cd "$(dirname "$0")"

echo "== The built-in model, German to English, on image captions"
headdiv translate sentences.de --format grouped

echo "== google-t5/t5-small, English to German, on a paragraph with a placeholder (a download of 240 MB, once)"
# Where the hub is out of reach, headdiv says so in one line.
headdiv translate message.en --model google-t5/t5-small --source-lang en --target-lang de --format grouped || true
