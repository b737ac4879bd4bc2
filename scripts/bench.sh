#!/usr/bin/env bash
# Prints the speed ratios of docs/performance.md. Arguments choose parts, such as `operations`.
# Needs Python 3, Node 26 and npm, for the peers.
set -euo pipefail
cd "$(dirname "$0")/.."

target=${CARGO_TARGET_DIR:-$PWD/target}
peers=$target/bench-peers
[ -x "$peers/bin/python" ] || python3 -m venv "$peers"
"$peers/bin/pip" install --quiet --disable-pip-version-check -r scripts/bench/peers/requirements.txt
scripts/bench/peers/foundry/install.sh "$peers/foundry" >/dev/null

cargo build --release --locked --package crun-cli --package crun-bench
"$target/release/crun-bench" "$target/release/crun" "$peers" "$@"
