#!/usr/bin/env bash
# Tables 4 and 12: WMT14 English-German.
lib=$(dirname "$0")/../lib
source "$lib/options.sh"
source "$lib/stages.sh"
source "$lib/data.sh"
source "$lib/train.sh"
source "$lib/tables.sh"
source "$lib/pretrained.sh"
start "$@"
if [[ -n $pretrained ]]; then
  pretrained_tables wmt14 de table4
  exit
fi
[[ -z $sentences ]] || fail "--sentences needs --model"
use_corpus wmt14

prepare
train_depth 2
train_experts
diversity_table table4
train_depth 6
depth_table table12-wmt14 beam 2 6
