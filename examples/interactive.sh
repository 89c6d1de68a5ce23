#!/usr/bin/env bash
# Head sampling through fairseq's own command. Run it from the top of the checkout.
set -euo pipefail
model=headdiv_fairseq/demo_model

fairseq-interactive "$model" --path "$model/model.pt" --source-lang de --target-lang en \
  --bpe sentencepiece --sentencepiece-model "$model/sentencepiece.bpe.model" \
  --user-dir headdiv_fairseq --head-sample-k 4 < examples/sentences.de | grep '^D-'
