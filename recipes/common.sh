# Steps that the recipes share. A recipe sets its defaults, sources this file and calls `start "$@"`.
# shellcheck shell=bash
set -euo pipefail
shopt -s nullglob

recipes=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$(dirname "$recipes")
if [[ -z ${VIRTUAL_ENV:-} && -d $root/.venv ]] && ! command -v fairseq-train > /dev/null; then
  PATH=$root/.venv/bin:$PATH
fi
export PYTHONPATH=$root:$recipes${PYTHONPATH:+:$PYTHONPATH}
read -ra train_flags <<< "${TRAIN_FLAGS:-}"
read -ra decode_flags <<< "${DECODE_FLAGS:-}"

usage() {
  sed -n '2s/^# //p' "$0"
  cat << TEXT

  --profile paper|small   the paper's settings, or a small model for two CPU cores (default: $profile)
  --data-dir DIR          local copies of the corpus, at any depth; without it, they are downloaded
  --work-dir DIR          everything goes here, and a second run resumes (default: work/PROFILE)
  --dry-run               print the commands and run nothing
  --corpus NAME           another corpus than the recipe's own
  --subwords KIND         subword-nmt or sentencepiece (default: $subwords)
  --vocabulary N          merges or pieces
  --updates N             training updates for each model
  --gpus N                GPUs in all, over every node (default: 1)
  --launcher COMMAND      starts fairseq-train on several nodes, such as "srun --nodes 2 --ntasks-per-node 1"
  --methods LIST          the table's rows, separated by commas
  --seeds N               runs of each random method; in back-translation, trainings on each corpus (default: $seeds)
$own_options
TRAIN_FLAGS adds fairseq-train flags for the translation models, and DECODE_FLAGS adds search flags such as --lenpen.
TEXT
}

fail() { echo "$0: $*" >&2; exit 1; }

# shellcheck disable=SC2034  # recipes read the options that are their own
start() {
  : "${profile:=paper}" "${subwords:=subword-nmt}" "${corpus:=}" "${methods:=}" "${own_options:=}"
  given=' ' pretrained='' sentences='' data_dir='' work='' dry_run='' vocabulary='' updates='' gpus=1 launcher=() seeds=1
  while (($#)); do
    case $1 in
      --dry-run) dry_run=1; shift; continue ;;
      -h | --help) usage; exit ;;
      --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" ;;
    esac
    (($# > 1)) || fail "$1 is not an option with a value (see --help)"
    if [[ $1 =~ ^--(model|sentences)$ && $own_options != *"$1 "* ]]; then fail "this recipe has no $1 (see --help)"; fi
    given+="$1 "
    case $1 in
      --profile | --corpus | --subwords | --methods) printf -v "${1#--}" %s "$2" ;;
      --vocabulary | --updates | --gpus | --seeds | --sentences)
        [[ $2 =~ ^[1-9][0-9]*$ ]] || fail "$1 must be a whole number from 1, not $2"
        printf -v "${1#--}" %s "$2" ;;
      --model) pretrained=$2 ;;
      --data-dir) data_dir=$2 ;;
      --work-dir) work=$2 ;;
      --launcher) read -ra launcher <<< "$2" ;;
      *) fail "unknown option $1 (see --help)" ;;
    esac
    shift 2
  done
  [[ $profile =~ ^(paper|small)$ ]] || fail "--profile must be paper or small, not $profile"
  [[ $subwords =~ ^(subword-nmt|sentencepiece)$ ]] || fail "--subwords must be subword-nmt or sentencepiece"
  work=${work:-work/$profile}
  tables=$work/tables/$(basename "$(cd "$(dirname "$0")" && pwd)")
}

# Sets what depends on the corpus: its languages, test sets, text processing and training length.
use_corpus() {
  corpus=${corpus:-$1}
  dir=$work/$corpus tests=(test) dev=valid joint=1 tokenizer=moses text_flags=() epochs=''
  local size=32000 small_updates=3000
  case $corpus in
    nist) src=zh tgt=en size=30000 joint='' tests=(MT04 MT05 MT06) dev=MT03 text_flags=(--lowercase --max-words 100) ;;
    tatoeba) src=zh tgt=en joint='' text_flags=(--lowercase --max-words 100) ;;
    wmt14) src=en tgt=de ;;
    wmt16) src=en tgt=ro text_flags=(--max-words 100) ;;
    multi30k) src=de tgt=en size=6000 epochs=12 ;;
    multi30k-10k) src=de tgt=en size=6000 small_updates=1000 ;;
    multi30k-fr) src=en tgt=fr size=6000 small_updates=1000 text_flags=(--lowercase) ;;
    stc) src=post tgt=response size=36000 ;;
    dailydialog) src=post tgt=response size=6000 text_flags=(--lowercase --max-words 50) ;;
    *) fail "unknown --corpus $corpus" ;;
  esac
  if [[ $corpus == multi30k* && $subwords == sentencepiece ]]; then tokenizer=none; fi
  if [[ -n $updates || $profile == paper ]]; then epochs=''; fi
  if [[ $profile == small ]]; then
    : "${vocabulary:=6000}" "${updates:=$small_updates}"
    text_flags+=(--max-pairs 80000)
  fi
  : "${vocabulary:=$size}" "${updates:=100000}"
  tables=$tables.$corpus
  keep_to "$profile, $subwords, vocabulary $vocabulary, $updates updates${TRAIN_FLAGS:+, $TRAIN_FLAGS}"
}

# keep_to SETTINGS: a corpus's folder holds the results of one set of them.
keep_to() {
  local settings=$1
  [[ -z $dry_run ]] || return 0
  if [[ -z $(echo "$dir"/done/*) ]]; then
    mkdir -p "$dir/done"
    echo "$settings" > "$dir/settings"
  elif [[ $(< "$dir/settings") != "$settings" ]]; then
    fail "$dir was started with other settings ($(< "$dir/settings")): name a new --work-dir"
  fi
}

run() {
  if [[ -n $dry_run ]]; then printf '%q ' "$@"; echo; else "$@"; fi
}

step() { run python -m steps "$@"; }

# stage NAME COMMAND...: runs the command unless an earlier run finished it.
stage() {
  if [[ -n $dry_run ]] || ! command -v flock > /dev/null; then
    run_once "$@"
  else
    # Recipes on one corpus share stages, so a second recipe waits for the first.
    {
      flock --nonblock 9 || { echo "# waiting for another recipe's $1" >&2; flock 9; }
      run_once "$@"
    } 9> "$dir/done/.$1.lock"
  fi
}

run_once() {
  local marker=$dir/done/$1
  [[ ! -e $marker ]] || return 0
  echo "# $1" >&2
  "${@:2}"
  [[ -n $dry_run ]] || touch "$marker"
}

# fetch CORPUS: raw/ and tok/ in that corpus's folder.
fetch() {
  step corpus "$1" "$work/$1/raw" --downloads "$work/downloads" ${data_dir:+--data-dir "$data_dir"}
  step tokenize "$work/$1" "$src" "$tgt" --tokenizer "$tokenizer" "${text_flags[@]}"
}

binarize() {
  run rm -rf "$dir/bin"
  run fairseq-preprocess -s "$src" -t "$tgt" --destdir "$dir/bin" ${joint:+--joined-dictionary} \
    --trainpref "$dir/sub/train" --validpref "$dir/sub/$dev" --testpref "$dir/sub/${tests[0]}"
}

prepare() {
  stage text fetch "$corpus"
  stage subwords step subwords "$dir" "$src" "$tgt" --kind "$subwords" --size "$vocabulary" ${joint:+--joint}
  stage binarize binarize
}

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

# compare MODEL SET METHODS FLAG...: gives compare/MODEL/SET, and resumes by itself.
compare() {
  local file references=(--ref "$dir/tok/$2.$tgt")
  for file in "$dir/tok/$2.$tgt".[0-9]*; do references+=(--ref "$file"); done
  run headdiv compare --model "$dir/models/$1" --source "$dir/tok/$2.$src" "${references[@]}" --methods "$3" \
    --tokenize "$([[ $tokenizer == none ]] && echo 13a || echo none)" --seeds "$seeds" \
    --out "$dir/compare/$1/$2" "${decode_flags[@]}" "${@:4}"
}

# fairseq's hMoEup with five experts. A small one starts from the base model, since an update costs three times as much.
fit_experts() {
  local flags=(--task translation_moe --method hMoEup --num-experts 5 --ddp-backend legacy_ddp)
  if [[ $profile == small ]]; then
    local updates=$(((updates + 5) / 6)) epochs=''
    step add-experts "$dir/models/$src-$tgt.2/model.pt" "$dir/checkpoints/experts.start.pt"
    flags+=(--finetune-from-model "$dir/checkpoints/experts.start.pt" --lr 5e-4 --warmup-updates 50)
  fi
  fit_translation experts "$dir/bin" "$src" "$tgt" "${flags[@]}"
}

# diversity_table PAPER_TABLE: the layout of Tables 3 to 5, with Figures 4 and 5.
diversity_table() {
  local set model=$src-$tgt.2 sets=("${tests[@]}")
  local rows=sampling,sibling=0.5,diverse-beam=0.5,heads=3,heads=4,heads=5,heads=8,noise
  rows+=,top-p=0.8,guard=8,select:heads,select:guard+beam+epsilon
  if [[ $corpus == nist ]]; then sets+=("$dev"); fi
  train_depth 2
  stage train.experts fit_experts
  stage decode.experts step decode-experts "$dir" "$src" "$tgt" "${sets[@]}" "${decode_flags[@]}"
  for set in "${sets[@]}"; do
    compare "$model" "$set" "${methods:-$rows}" --system "mixture of experts=$dir/outputs/experts/$set.txt"
  done
  step diversity-table "$dir" "$tgt" "$model" "$tables" "$1" "${sets[@]}"
  run cp "$dir/compare/$model/${tests[0]}"/{figure4.png,figure5.png,equal-pwb.md,report.html} "$tables"
}

# depth_table PAPER_TABLE METHODS LAYERS...
depth_table() {
  local layers set
  for layers in "${@:3}"; do
    train_depth "$layers"
    for set in "${tests[@]}"; do
      # Apart from the diversity table's folder, whose report this would replace.
      compare "$src-$tgt.$layers" "$set" "$2" --out "$dir/depth/$layers/$set"
    done
  done
  step depth-table "$dir/depth" "$tables" "$1" --layers "${@:3}" --sets "${tests[@]}"
}
