#!/usr/bin/env bash
# Makes the receipt of the checked-out commit, publishes it, and exits with Atlas's code.
set -euo pipefail

atlas="$RUNNER_TEMP/atlas/bin/atlas"
export ATLAS_HOME="$RUNNER_TEMP/atlas-home"

options=(--commit HEAD --base "refs/remotes/origin/$BASE" --approve-base --json)
[[ -z $REQUIRE ]] || options+=("--require=$REQUIRE")
[[ -z $ONLY ]] || options+=("--only=$ONLY")
[[ -z $PYTHON ]] || options+=("--python=$PYTHON")
while read -r name; do
  [[ -z $name ]] || options+=("--accept=$name")
done <<<"$ACCEPT"

code=0
receipt=$("$atlas" receipts "${options[@]}") || code=$?
[[ -n $receipt ]] || exit "$code"

field() { jq -r ".$1" <<<"$receipt"; }
printf 'path=%s\nverdict=%s\n' "$(field path)" "$(field verdict)" >>"$GITHUB_OUTPUT"
if [[ $(field key_source) == environment ]]; then
  # This home is the job's own, so its key is known here only once it has been added.
  "$atlas" keys export >"$RUNNER_TEMP/this-job.pem"
  "$atlas" keys trust "$RUNNER_TEMP/this-job.pem" >/dev/null
fi
"$atlas" receipts show "$(field id)" --format markdown >>"$GITHUB_STEP_SUMMARY"
"$atlas" receipts show "$(field id)" --format github
exit "$code"
