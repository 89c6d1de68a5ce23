#!/usr/bin/env bash
# Tables 7 to 9: back-translation of the training targets in both directions, and of monolingual text.
lib=$(dirname "$0")/../lib
source "$lib/options.sh"
source "$lib/stages.sh"
source "$lib/data.sh"
source "$lib/train.sh"
start "$@"
if [[ $profile == paper ]]; then use_corpus nist; else use_corpus multi30k-10k; fi
IFS=, read -ra methods <<< "${methods:-beam,sampling,heads=3,heads=4,heads=5,heads=8,variety=0.3,variety=0.6}"

# train_and_test "TEST...": one forward model, with the variables of `experiment`. All seeds share the synthetic data.
train_and_test() {
  local set model=$name flags=()
  if ((seed > 1)); then model=$name.seed$seed flags=(--seed "$seed"); fi
  train "$model" "$data" "$from" "$to" "${flags[@]}"
  for set in $1; do
    stage "decode.$table.$method.$set.seed$seed" run headdiv translate "$text/$set.$from" --model "$dir/models/$model" \
      -k 0 -m 1 -o "$dir/outputs/$table/$method/$set.seed$seed.txt" "${verbatim[@]}" "${decode_flags[@]}"
  done
}

# experiment PAPER_TABLE SOURCE TARGET FOLDER VALID "TEST..." INPUT_FLAG...: FOLDER holds the validation and test sets.
experiment() {
  local table=$1 from=$2 to=$3 text=$4/tok method name data seed how synthetic parts
  train "$from-$to.2" "$dir/bin" "$from" "$to" --decoder-layers 2
  train "$to-$from.2" "$dir/bin" "$to" "$from" --decoder-layers 2
  for method in none "${methods[@]}"; do
    name=$from-$to.2 data=$dir/bin
    if [[ $method != none ]]; then
      name=$table.$method synthetic=$dir/synthetic/$table.$method how=(--method "$method")
      if [[ $method == selected ]]; then how=(--method heads=8+beam+epsilon --guard 0.1 --pick diverse); fi
      if [[ $method == variety=* ]]; then how=(--variety "${method#*=}"); fi
      stage "synthetic.$name" run headdiv backtranslate --model "$dir/models/$to-$from.2" "${@:7}" "${how[@]}" \
        --parallel "$dir/tok/train.$from" "$dir/tok/train.$to" --valid "$text/$5.$from" "$text/$5.$to" \
        --binarize "$dir/models/$from-$to.2" --out "$synthetic" "${decode_flags[@]}"
      parts=("$synthetic"/bin[0-9]*)
      data=$(IFS=:; echo "${parts[*]:-$synthetic/bin}")
    fi
    for ((seed = 1; seed <= seeds; seed++)); do train_and_test "$6"; done
  done
  # shellcheck disable=SC2086  # the test sets are separate words
  step bleu-table "$4" "$to" "$dir/outputs/$table" "$tables" "$table" --methods none "${methods[@]}" --sets $6 \
    --seeds "$seeds"
}

prepare
if [[ $corpus == nist ]]; then stage text.iwslt17 fetch iwslt17; fi
for table in ${TABLES:-7 8 9}; do
  case $table.$corpus in
    7.*) experiment table7 "$src" "$tgt" "$dir" "$dev" "${tests[*]}" --self ;;
    8.*) experiment table8 "$tgt" "$src" "$dir" "$dev" "${tests[*]}" --self ;;
    9.nist) experiment table9 zh en "$work/iwslt17" valid test --input "$work/iwslt17/tok/mono.en" ;;
    9.multi30k-10k) experiment table9 de en "$dir" valid test --input "$dir/tok/mono.en" ;;
    *) echo "# no Table $table for $corpus" >&2 ;;
  esac
done
