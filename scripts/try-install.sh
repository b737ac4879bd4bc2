#!/usr/bin/env bash
# Installs the last commit in both ways that a release offers, from a git URL and from packages,
# and has each binary run a pack outside the checkout. Arguments go to `cargo install`.
set -euo pipefail
cd "$(dirname "$0")/.."

checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# The second install reuses the first one's third-party crates.
export CARGO_TARGET_DIR=$scratch/target

try() {
    local crun=$scratch/$1/bin/crun project=$scratch/$1-project
    (cd "$scratch" && "$crun" init "$project" && cd "$project" && "$crun" lint && "$crun" --check)
    grep -q 'import "std/' "$project"/packs/*.rhai
    echo "the install from $1 works"
}

time cargo install --locked --root "$scratch/git" --git "file://$checkout" --rev "$(git rev-parse HEAD)" crun-cli "$@"
try git

git clone --quiet "$checkout" "$scratch/clone"
unpublished=()
while read -r manifest; do
    unpublished+=(--exclude "$(sed -n '0,/^name = /s/^name = "\(.*\)"/\1/p' "$manifest")")
done < <(git grep -l '^publish = false' -- '*Cargo.toml')
(cd "$scratch/clone" && cargo package --locked --workspace --no-verify "${unpublished[@]}")
rm -rf "$scratch/clone"

# Unpacked, the packages stand in for a registry's copies of themselves.
mkdir "$scratch/crates"
cd "$scratch/crates"
for package in "$CARGO_TARGET_DIR"/package/*.crate; do
    tar -xzf "$package"
done
{
    echo '[patch.crates-io]'
    for folder in "$PWD"/*/; do
        name=$(basename "$folder")
        [[ $name == crun-cli-* ]] || echo "${name%-*} = { path = \"$folder\" }"
    done
} >"$scratch/patch.toml"
# The lock file names the registry for them. This changes those entries and no other.
(cd crun-cli-* && cargo update --workspace --config "$scratch/patch.toml")
cargo install --locked --root "$scratch/packages" --path crun-cli-* --config "$scratch/patch.toml" "$@"
try packages
