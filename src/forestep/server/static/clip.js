// Plays the step's own stretch of the video, over and over.
import { $ } from "./common.js";
import { playableCopy } from "./playable.js";

const SHORTEST = 2;
const video = $("#clip");
let [address, stretch, isCopying] = [null, null, false];

function rewind() {
  if (!stretch || !video.readyState) return;
  video.currentTime = stretch[0];
  if (!matchMedia("(prefers-reduced-motion)").matches) video.play().catch(() => {}); // then the cook presses play
}

async function checkPlayable() {
  if (isCopying || (!video.error && video.videoWidth)) return;
  isCopying = video.hidden = true;
  const copy = await playableCopy(address, video);
  if (copy) [video.src, video.hidden, isCopying] = [copy, !stretch, false];
}

export function showClip(job, step) {
  const wanted = job && step && step.start !== null ? [step.start, Math.max(step.end, step.start + SHORTEST)] : null;
  if (String(wanted) === String(stretch)) return;
  [stretch, video.hidden] = [wanted, !wanted || isCopying];
  if (!wanted) return video.pause();
  if (!address) video.src = `${(address = `/api/jobs/${job}`)}/film`;
  rewind();
}

video.addEventListener("timeupdate", () => stretch && !video.paused && video.currentTime >= stretch[1] && rewind());
for (const name of ["loadedmetadata", "ended"]) video.addEventListener(name, rewind);
for (const name of ["loadedmetadata", "error"]) video.addEventListener(name, checkPlayable);
