#!/usr/bin/env bash
# Tables 4 and 12: WMT14 English-German.
# shellcheck source=recipes/wmt.sh
source "$(dirname "$0")/../wmt.sh"
start "$@"
wmt wmt14 de table4
