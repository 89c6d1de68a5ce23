# The fairseq-train commands.
# shellcheck shell=bash

# fit NAME DATA FLAG...: fairseq-train with the profile's schedule, which resumes by itself.
fit() {
  local flags=(--optimizer adam --adam-betas '(0.9, 0.98)' --lr-scheduler inverse_sqrt --seed 1)
  if [[ $profile == paper ]]; then
    # The original schedule peaks at 512^-0.5 x 8000^-0.5. Batches hold about 32,000 tokens on up to 8 GPUs.
    flags+=(--adam-eps 1e-9 --lr 4.94e-4 --warmup-init-lr 0 --warmup-updates 8000 --dropout 0.1
      --max-tokens 4096 --update-freq $((gpus < 8 ? 8 / gpus : 1)))
  else
    flags+=(--lr 1.5e-3 --warmup-updates 500 --clip-norm 1.0 --dropout 0.15 --max-tokens 2000
      --num-workers 0 --required-batch-size-multiple 1)
  fi
  if [[ -n $epochs ]]; then
    flags+=(--max-epoch "$epochs" --keep-last-epochs 4)
  else
    flags+=(--max-update "$updates" --save-interval-updates $(((updates + 19) / 20)) --keep-interval-updates 4
      --no-epoch-checkpoints)
    # Each save also validates, which on a CPU takes up to a third of the time. Epochs still save, for resuming.
    if [[ $profile == small ]]; then flags+=(--validate-after-updates $((updates * 4 / 5))); fi
  fi
  if ((${#launcher[@]})); then flags+=(--distributed-port 12356); fi
  run "${launcher[@]}" fairseq-train "$2" --user-dir "$recipes/recipe_plugin" --save-dir "$dir/checkpoints/$1" \
    --distributed-world-size "$gpus" --skip-invalid-size-inputs-valid-test --log-format simple \
    "${flags[@]}" "${@:3}"
}

# fit_translation NAME DATA SOURCE TARGET FLAG...
fit_translation() {
  local arch=(--arch transformer_headdiv)
  if [[ $profile == small ]]; then arch=(--arch transformer_headdiv_small ${joint:+--share-all-embeddings}); fi
  fit "$1" "$2" -s "$3" -t "$4" "${arch[@]}" --criterion label_smoothed_cross_entropy --label-smoothing 0.1 \
    "${train_flags[@]}" "${@:5}"
}

# export_model NAME DATA SOURCE TARGET: the best checkpoint, or for a small model the average of the last four.
export_model() {
  local last=("$dir/checkpoints/$1"/checkpoint*[0-9].pt) chosen=$dir/checkpoints/$1/checkpoint_best.pt
  if [[ $profile == small ]] && ((${#last[@]})); then chosen=$(IFS=:; echo "${last[*]}"); fi
  run rm -rf "$dir/models/$1"
  run headdiv export --model "$chosen" --out "$dir/models/$1" --source-lang "$3" --target-lang "$4" \
    --source-dict "${2%%:*}/dict.$3.txt" --target-dict "${2%%:*}/dict.$4.txt" \
    --subwords "$dir/sub/model.$3" --target-subwords "$dir/sub/model.$4"
}

# train NAME DATA SOURCE TARGET FLAG...: gives the folder models/NAME.
train() {
  stage "train.$1" fit_translation "$@"
  stage "export.$1" export_model "${@:1:4}"
}

# train_depth LAYERS: gives models/SOURCE-TARGET.LAYERS. Two layers is the paper's model.
train_depth() { train "$src-$tgt.$1" "$dir/bin" "$src" "$tgt" --decoder-layers "$1"; }

# train_experts: fairseq's hMoEup with five experts (Shen et al. 2019), with the base model's size and updates.
train_experts() {
  if [[ -e $dir/checkpoints/experts.start.pt ]]; then
    fail "$dir holds an earlier release's fine-tuned mixture: delete checkpoints/experts* and done/*.experts there"
  fi
  stage train.experts fit_translation experts "$dir/bin" "$src" "$tgt" \
    --task translation_moe --method hMoEup --num-experts 5 --ddp-backend legacy_ddp
}
