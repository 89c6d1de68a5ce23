#!/usr/bin/env bash
# Tables 1 to 3 and Figures 2 to 5: NIST Chinese-English, from your own LDC files. --corpus tatoeba needs no licence.
lib=$(dirname "$0")/../lib
source "$lib/options.sh"
source "$lib/stages.sh"
source "$lib/data.sh"
source "$lib/train.sh"
source "$lib/tables.sh"
start "$@"
use_corpus nist
model=$dir/models/zh-en.2

prepare
train_depth 2
train_experts
diversity_table table3
stage analyze run headdiv analyze --model "$model" --source "$dir/tok/$dev.zh" --out "$tables/analysis" "${decode_flags[@]}"
stage steer step steer-example "$dir/tok/$dev.zh" "$tables" --model "$model" "${decode_flags[@]}"
