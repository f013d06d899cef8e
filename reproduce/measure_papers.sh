#!/usr/bin/env bash
# Runs each experiment on the public data that we have: scripts/reproduce measure_papers DATA_DIR OUT_DIR [EXPERIMENT...]
set -euo pipefail
data=$1 out=$2 root="$(dirname "$0")/.."
shift 2
text=(--text "$data/text/recipes-train.jsonl.xz" --verbs "$data/verbs-250.txt")
recipes=("$data/text/recipes-dev.jsonl.xz" "${text[@]}")
tasty=("$data/gold/tasty.jsonl" --train "$data/text/tasty-train.jsonl.xz" "${text[@]}")
# Where two files have the same video, the later is used, and so it is the one with frames.
youcook2=("$data/youcook2/frames-val.jsonl" --train "$data/text/youcook2-train.jsonl.xz"
  --train "$data/youcook2/frames-train.jsonl" "${text[@]}")
frames=(--train "$data/youcook2/frames-train.jsonl")
[ $# -gt 0 ] || set -- nine-steps by-step best-match encoders embeddings rating-sheet tasty sampling variations statistics \
  youcook2 folds videos-per-dish difficulty label-curve next
for name in "$@"; do
  case $name in
    nine-steps | best-match | embeddings | rating-sheet) arguments=("${recipes[@]}") ;;
    by-step | encoders) arguments=("${recipes[@]}" --limit 200) ;;
    next | tasty | sampling | variations) arguments=("${tasty[@]}") ;;
    statistics) arguments=("$data/text/tasty-train.jsonl.xz") ;;
    youcook2 | folds | videos-per-dish) arguments=("${youcook2[@]}") ;;
    difficulty) arguments=("$data/gold/boxes.jsonl" "${frames[@]}") ;;
    label-curve) arguments=("$data/gold/references.jsonl" "${frames[@]}" --train "$data/youcook2/frames-val.jsonl") ;;
    *) echo "$name: we have no data for this experiment" >&2 && exit 1 ;;
  esac
  ${FORESTEP:-"$root/scripts/run"} eval "$name" "${arguments[@]}" -o "$out"
done
