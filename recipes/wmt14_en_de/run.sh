#!/usr/bin/env bash
# Tables 4 and 12: WMT14 English-German.
# shellcheck source=recipes/common.sh
source "$(dirname "$0")/../common.sh"
start "$@"
use_corpus wmt14

prepare
diversity_table table4
depth_table table12-wmt14 beam 2 6
