# Running a command: printed in a dry run, and not repeated in a resumed one.
# shellcheck shell=bash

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
