#!/usr/bin/env bash
# Tables 11 and 13 and Figure 6: BLEU, speed and diversity by decoder depth. DEPTHS="1 2" chooses the depths.
lib=$(dirname "$0")/../lib
source "$lib/options.sh"
source "$lib/stages.sh"
source "$lib/data.sh"
source "$lib/train.sh"
source "$lib/tables.sh"
start "$@"
if [[ $profile == paper ]]; then
  use_corpus nist
  read -ra depths <<< "${DEPTHS:-1 2 3 4 5 6 8 12}"
else
  use_corpus multi30k-10k
  read -ra depths <<< "${DEPTHS:-1 2 6}"
fi

prepare
for layers in "${depths[@]}"; do train_depth "$layers"; done
depth_table table13 "${methods:-heads=3,heads=4,heads=5,heads=8}" "${depths[@]}"
