#!/usr/bin/env bash
# Makes the shipped parser and resolver: scripts/reproduce train_parser_and_resolver DATA_DIR WORK_DIR
# First from the three corpora with other conventions, and then adapted to those of Finding "It".
set -euo pipefail
graphs=$1/graphs work=$2 root="$(dirname "$0")/.."
others=("$graphs/risec.jsonl" "$graphs/flow-graphs.jsonl" "$graphs/mmar.jsonl")
for kind in parser resolver; do
  if [ ! -f "$work/$kind-base/model.safetensors" ]; then
    # mmar repeats the videos of Finding "It". Without them, cross-validation can start from this model too.
    options=(--exclude "$graphs/finding-it.jsonl" --epochs 5 -o "$work/$kind-base")
    [ $kind = parser ] || options+=(--text "$1/text/recipes-train.jsonl.xz")
    "$root/scripts/run" train $kind "${others[@]}" "${options[@]}"
  fi
  "$root/scripts/run" train $kind "${others[@]}" "$graphs/finding-it.jsonl" --from "$work/$kind-base" --epochs 4 \
    -o "$root/src/forestep/weights/$kind"
done
