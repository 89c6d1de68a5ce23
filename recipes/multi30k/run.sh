#!/usr/bin/env bash
# Table 3's layout on Multi30k German-English, in about two hours on two cores. Its model is the demo model.
profile=small subwords=sentencepiece
lib=$(dirname "$0")/../lib
source "$lib/options.sh"
source "$lib/stages.sh"
source "$lib/data.sh"
source "$lib/train.sh"
source "$lib/tables.sh"
start "$@"
use_corpus multi30k

prepare
train_depth 2
train_experts
diversity_table table3
