#!/usr/bin/env bash
# Total people's ratings. Usage: total.sh sheet-key.json SHEET.csv... (one sheet for each rater)
# shellcheck source=recipes/common.sh
source "$(dirname "$0")/../common.sh"
python -m steps total-ratings "$@"
