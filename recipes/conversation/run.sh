#!/usr/bin/env bash
# Table 10: varied responses, on STC from your own files, or with --corpus dailydialog.
lib=$(dirname "$0")/../lib
source "$lib/options.sh"
source "$lib/stages.sh"
source "$lib/data.sh"
source "$lib/train.sh"
start "$@"
if [[ $profile == paper ]]; then use_corpus stc; else use_corpus dailydialog; fi
IFS=, read -ra methods <<< "${methods:-heads=3,heads=8}"
model=$dir/models/post-response.2 outputs=$dir/outputs/responses

fit_language_model() {
  local size=(--decoder-layers 6)
  if [[ $profile == small ]]; then
    local updates=$(((updates + 3) / 4))
    size=(--decoder-layers 2 --decoder-embed-dim 256 --decoder-ffn-embed-dim 512)
  fi
  run rm -rf "$dir/bin.lm"
  run fairseq-preprocess --only-source --srcdict "$dir/bin/dict.response.txt" --destdir "$dir/bin.lm" \
    --trainpref "$dir/sub/train.response" --validpref "$dir/sub/valid.response"
  run cp "$dir/bin.lm/dict.txt" "$dir/bin"
  # Smoothed as the response model is. Otherwise tokens that it finds impossible get a bonus that beats any real reply.
  fit lm "$dir/bin.lm" --task language_modeling --arch anti_lm --sample-break-mode eos \
    --share-decoder-input-output-embed --criterion label_smoothed_cross_entropy --label-smoothing 0.1 "${size[@]}"
}

# With post-norm layers, the small encoder learns to give every word the same vector, and heads then change nothing.
if [[ $profile == small ]]; then train_flags=(--encoder-normalize-before --decoder-normalize-before "${train_flags[@]}"); fi

prepare
train_depth 2
stage train.lm fit_language_model
stage decode.mmi run fairseq-generate "$dir/bin" -s post -t response --path "$model/model.pt" --nbest 5 \
  --user-dir "$recipes/recipe_plugin" --lm-path "$dir/checkpoints/lm/checkpoint_best.pt" --lm-weight "-${MMI_WEIGHT:-0.1}" \
  --post-process "${subwords/-/_}" --max-tokens 2000 --results-path "$outputs" "${decode_flags[@]}"
for method in beam "${methods[@]}"; do
  stage "decode.$method" run headdiv translate "$dir/tok/test.post" --model "$model" --method "$method" --pick nth \
    -o "$outputs/$method.txt" "${verbatim[@]}" "${decode_flags[@]}"
done

systems=("baseline:$outputs/beam.txt" "MMI:$outputs/generate-test.txt")
for method in "${methods[@]}"; do systems+=("$method:$outputs/$method.txt"); done
step conversation-table "$dir" "$tables" "${systems[@]}"
stage sheet step rating-sheet "$dir/tok/test.post" "$tables" "${systems[@]}"
