#!/usr/bin/env bash
# Fetches the base branch, and in a shallow checkout just enough history to find the merge base.
set -euo pipefail

if [[ -z $BASE ]]; then
  echo "::error::This run is not for a pull request. Name a branch in the action's input 'base'."
  exit 2
fi
base="refs/remotes/origin/$BASE"

for depth in 2 50 1000 2147483647; do
  git merge-base "$base" HEAD >/dev/null 2>&1 && exit 0
  options=(--quiet --no-tags)
  [[ $(git rev-parse --is-shallow-repository) == true ]] && options+=("--depth=$depth")
  git fetch "${options[@]}" origin "+refs/heads/$BASE:$base" "$(git rev-parse HEAD)" || {
    echo "::error::The base could not be fetched. Check out with fetch-depth: 0."
    exit 3
  }
done
