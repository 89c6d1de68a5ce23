#!/usr/bin/env bash
# Tables 5 and 12: WMT16 English-Romanian.
# shellcheck source=recipes/wmt.sh
source "$(dirname "$0")/../wmt.sh"
start "$@"
wmt wmt16 ro table5
