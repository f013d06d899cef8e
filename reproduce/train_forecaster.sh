#!/usr/bin/env bash
# Makes the shipped forecaster: scripts/reproduce train_forecaster DATA_DIR FIRST_MODEL_DIR WORK_DIR
# FIRST_MODEL_DIR is the first recipe-lm, in transformers' Llama layout.
set -euo pipefail
text=$1/text work=$3 root="$(dirname "$0")/.."
own=("$text/tasty-train.jsonl.xz" "$text/youcook2-train.jsonl.xz")
"$root/scripts/setup"
if [ ! -f "$work/language/model.safetensors" ]; then
  "$root/.venv/bin/python" "$root/reproduce/convert_llama.py" "$2" "$work/first" "${own[@]}"
  "$root/scripts/run" train anticipation "${own[@]}" --text "$text/recipes-train.jsonl.xz" --from "$work/first" \
    --epochs 6 -o "$work/language"
fi
"$root/scripts/run" train anticipation "$1/youcook2/frames-train.jsonl" --from "$work/language" --epochs 0 \
  --validation "$text/tasty-dev.jsonl.xz" --cache "$work/features" -o "$root/src/forestep/weights/forecaster"
