#!/usr/bin/env bash
# Tables 5 and 12: WMT16 English-Romanian.
# shellcheck source=recipes/common.sh
source "$(dirname "$0")/../common.sh"
start "$@"
use_corpus wmt16

prepare
diversity_table table5
depth_table table12-wmt16 beam 2 6
