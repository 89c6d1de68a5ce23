#!/usr/bin/env bash
# Table 3's layout on Multi30k German-English, in about an hour on two cores. Its model is the demo model.
profile=small subwords=sentencepiece
# shellcheck source=recipes/common.sh
source "$(dirname "$0")/../common.sh"
start "$@"
use_corpus multi30k

prepare
diversity_table table3
