#!/usr/bin/env bash
# Tables 5 and 12: WMT16 English-Romanian.
lib=$(dirname "$0")/../lib
source "$lib/options.sh"
source "$lib/stages.sh"
source "$lib/data.sh"
source "$lib/train.sh"
source "$lib/tables.sh"
source "$lib/pretrained.sh"
start "$@"
if [[ -n $pretrained ]]; then
  pretrained_tables wmt16 ro table5
  exit
fi
[[ -z $sentences ]] || fail "--sentences needs --model"
use_corpus wmt16

prepare
train_depth 2
train_experts
diversity_table table5
train_depth 6
depth_table table12-wmt16 beam 2 6
