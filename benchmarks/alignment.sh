#!/usr/bin/env bash
# Alignment error rate of a small English-French Multi30k model, beside eflomal (pip install eflomal).
# Usage: benchmarks/alignment.sh MULTI30K_DIR TEXT GOLD, where TEXT has lines of `English ||| French`.
# shellcheck source=recipes/common.sh
source "$(dirname "$0")/../recipes/common.sh"
data=${1:?} text=${2:?} gold=${3:?}
start --profile small --updates 1000 --work-dir "${WORK_DIR:-work/alignment}"
use_corpus multi30k
tgt=fr src=en

english_french() {
  mkdir -p "$dir/raw"
  for language in en fr; do
    for name in train:train valid:val test:test_2016_flickr; do
      gzip -dc "$data/${name#*:}.$language.gz" > "$dir/raw/${name%:*}.$language"
    done
  done
  step tokenize "$dir" en fr --tokenizer moses --lowercase
}

# eflomal learns from the text that it aligns, so the test sentences join the training text.
run_eflomal() {
  {
    python -c 'import sys; sys.stdout.write(open(sys.argv[1], encoding="utf-8").read().lower())' "$text"
    paste "$dir/tok/train.en" "$dir/tok/train.fr" | sed 's/\t/ ||| /'
  } > "$dir/joined"
  eflomal-align --overwrite -i "$dir/joined" -f "$dir/forward"
  head -n "$(wc -l < "$gold")" "$dir/forward" > "$dir/eflomal"
}

stage text english_french
prepare
train_depth 2
stage eflomal run_eflomal
headdiv analyze --model "$dir/models/en-fr.2" --lowercase --source "$text" --alignments "$gold" \
  --aligner "eflomal=$dir/eflomal" --out "$work/analysis"
