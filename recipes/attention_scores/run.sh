#!/usr/bin/env bash
# Dot, general and concat attention on Multi30k English-French: BLEU, and alignment error rate beside other aligners.
profile=small
own_options='  --model MODEL           also score this English-French model, such as google-t5/t5-small
'
lib=$(dirname "$0")/../lib
source "$lib/options.sh"
source "$lib/stages.sh"
source "$lib/data.sh"
source "$lib/train.sh"
start "$@"
[[ $profile == small ]] || fail "--profile $profile: the paper has no such table, so this recipe is always small"
[[ ${corpus:-multi30k-fr} == multi30k-fr ]] || fail "--corpus $corpus: the gold alignments are English-French"
((seeds == 1)) || fail "--seeds $seeds: this recipe trains each model once, and decodes by beam search"
IFS=, read -ra methods <<< "${methods:-dot,general,concat,transformer}"
for method in "${methods[@]}"; do
  [[ $method =~ ^(dot|general|concat|transformer)$ ]] || fail "--methods takes dot, general, concat and transformer, not $method"
done
use_corpus multi30k-fr
gold=$work/hansards/raw

# Each direction of the encoder has half of the decoder's width, which the dot score needs.
fit_lstm() {
  fit "$1" "$dir/bin" -s "$src" -t "$tgt" --arch lstm_attention --attention-score "$1" \
    --encoder-embed-dim 256 --encoder-bidirectional --encoder-hidden-size 128 \
    --decoder-embed-dim 256 --decoder-hidden-size 256 --decoder-out-embed-dim 256 --share-all-embeddings \
    --criterion label_smoothed_cross_entropy --label-smoothing 0.1 --lr 8e-3 --warmup-updates 200 "${train_flags[@]}"
}

run_eflomal() {
  step aligner-text "$dir" "$src" "$tgt" "$gold/text" "$dir/eflomal/text"
  run eflomal-align --overwrite -i "$dir/eflomal/text" -f "$dir/eflomal/links"
}

# score NAME TEXT_FOLDER MODEL_FLAG...
score() {
  stage "decode.$1" run headdiv translate "$dir/$2/test.$src" -k 0 -m 1 -o "$dir/outputs/$1.txt" \
    "${verbatim[@]}" "${@:3}" "${decode_flags[@]}"
  stage "align.$1" run headdiv analyze --source "$gold/text" --alignments "$gold/gold" --out "$dir/analysis/$1" \
    "${@:3}" "${decode_flags[@]}"
}

prepare
stage gold step corpus hansards "$gold" --downloads "$work/downloads" ${data_dir:+--data-dir "$data_dir"}
for method in "${methods[@]}"; do
  if [[ $method == transformer ]]; then
    train "$method" "$dir/bin" "$src" "$tgt"
  else
    stage "train.$method" fit_lstm "$method"
    stage "export.$method" export_model "$method" "$dir/bin" "$src" "$tgt"
  fi
  score "$method" tok --model "$dir/models/$method" --lowercase
done
if [[ -n $pretrained ]]; then
  methods+=("${pretrained//[^[:alnum:].-]/_}")
  score "${methods[-1]}" raw --model "$pretrained" --source-lang "$src" --target-lang "$tgt"
fi
if command -v eflomal-align > /dev/null; then
  stage eflomal run_eflomal
elif [[ ! -e $dir/done/eflomal ]]; then
  echo "# no row for eflomal: pip install eflomal, and run this again" >&2
fi
step attention-table "$dir" "$tgt" "$gold" "$tables" "${methods[@]}"
