#!/usr/bin/env bash
# Installs the action's own copy of Atlas, apart from the project's environment.
set -euo pipefail

# The checkout is the current folder, and must not be able to stand in for `venv` or `pip`.
"$PYTHON" -I -m venv "$RUNNER_TEMP/atlas"
"$RUNNER_TEMP/atlas/bin/python" -I -m pip install -q \
  -c "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"

if [[ $RUNNER_OS == Linux ]] && ! bwrap --unshare-all --ro-bind / / true 2>/dev/null; then
  # Ubuntu 24.04 lets only confined programs make user namespaces.
  {
    sudo -n apt-get update -qq &&
      sudo -n apt-get install -y -qq bubblewrap &&
      sudo -n sysctl -q -e -w kernel.apparmor_restrict_unprivileged_userns=0
  } >/dev/null || echo "::warning::bubblewrap could not be set up, so there is no sandbox."
fi
