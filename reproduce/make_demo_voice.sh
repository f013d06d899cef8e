#!/usr/bin/env bash
# Make the demo's synthetic narration, with Flite and FFmpeg.
set -euo pipefail
parts=$(mktemp -d)
trap 'rm -r "$parts"' EXIT
say() { flite -voice rms --setf duration_stretch=0.85 -t "$2" -o "$parts/$1.wav"; }
say 0 "Today we're making corn fritters! I'm just gonna chop one cucumber."
say 1 "Then I put two cups of corn in a bowl, and I stir it well."
say 2 "Now whisk the batter for two minutes. You don't want to overmix it."
ffmpeg -v error -y -i "$parts/0.wav" -i "$parts/1.wav" -i "$parts/2.wav" -c:a aac -b:a 32k -filter_complex \
  "[1]adelay=5200[b];[2]adelay=10200[c];[0][b][c]amix=3:normalize=0,apad,atrim=0:15" \
  "$(dirname "$0")/../src/forestep/demo/narration.m4a"
