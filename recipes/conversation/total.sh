#!/usr/bin/env bash
# Total people's ratings. Usage: total.sh sheet-key.json SHEET.csv... (one sheet for each rater)
lib=$(dirname "$0")/../lib
source "$lib/options.sh"
python -m steps total-ratings "$@"
