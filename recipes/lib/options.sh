# The environment and the options. A recipe sets its defaults, sources the files of this folder, and calls `start "$@"`.
# shellcheck shell=bash
set -euo pipefail
shopt -s nullglob

recipes=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
root=$(dirname "$recipes")
if [[ -z ${VIRTUAL_ENV:-} && -d $root/.venv ]] && ! command -v fairseq-train > /dev/null; then
  PATH=$root/.venv/bin:$PATH
fi
export PYTHONPATH=$root:$recipes${PYTHONPATH:+:$PYTHONPATH}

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
  read -ra train_flags <<< "${TRAIN_FLAGS:-}"
  read -ra decode_flags <<< "${DECODE_FLAGS:-}"
  verbatim=(--no-split-sentences --no-protect) # for headdiv translate: a table's model gets each line as it is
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
