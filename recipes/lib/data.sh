# Each corpus's settings, and its way from raw files through fairseq-preprocess.
# shellcheck shell=bash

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
