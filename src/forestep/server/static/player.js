// Keeps the boxes, the sentence, the graph and the forecast in step with the video.
import { $, element, keepShape } from "./common.js";
import { playableCopy } from "./playable.js";
import { forgetStory, tellStory } from "./story.js";

// A box with no track belongs to one frame, so further from it than this many seconds, it is drawn dashed.
const NEAR = 1.5;
// A track holds for this long past its ends.
const SLACK = 0.05;
const video = $("#video");
let [address, current, stillTime, hasPicture] = ["", null, null, false];

const now = () => stillTime ?? video.currentTime;
const timedSteps = () => [...document.querySelectorAll("#result .step[data-start]")];

function show(step) {
  current = step;
  for (const lit of document.querySelectorAll(".current")) lit.classList.remove("current");
  const moments = [...(step?.querySelectorAll(".moment") ?? [])].map((moment) => {
    const layer = element("div", {}, moment.content.cloneNode(true));
    layer.dataset.time = moment.dataset.time;
    return Object.assign(layer, { track: JSON.parse(moment.dataset.track) });
  });
  $("#overlay").replaceChildren(...moments);
  $("#now").replaceChildren(...(step ? [$(".sentence", step).cloneNode(true), $(".during", step).content.cloneNode(true)] : []));
  if (!step) return;
  const nodes = document.querySelectorAll(`.node[href="#${step.id}"]`);
  for (const lit of [step, ...nodes]) lit.classList.add("current");
  const isBesideTheVideo = getComputedStyle($(".player")).display !== "contents";
  if (!video.paused && isBesideTheVideo && !$("#result:hover")) step.scrollIntoView({ block: "nearest", behavior: "smooth" });
  if (nodes.length) reveal($(".canvas"), nodes[0]); // from the report's script
}

function update() {
  const begun = timedSteps().filter(({ dataset }) => dataset.start <= now() && now() <= Math.max(dataset.end, +dataset.start + NEAR));
  const step = begun.sort((first, second) => first.dataset.start - second.dataset.start).at(-1) ?? null;
  if (step !== current) show(step);
  for (const layer of $("#overlay").children) {
    if (layer.track.length) move(layer, now());
    else layer.classList.toggle("away", Math.abs(layer.dataset.time - now()) > NEAR);
  }
}

// Each point of a track is a time and a box's four edges.
function move(layer, time) {
  const { track } = layer;
  layer.hidden = time < track[0][0] - SLACK || time > track.at(-1)[0] + SLACK;
  const [before, after] = [track.findLast(([at]) => at <= time) ?? track[0], track.find(([at]) => at > time) ?? track.at(-1)];
  const share = after[0] > before[0] ? (time - before[0]) / (after[0] - before[0]) : 0;
  const [, x0, y0, x1, y1] = before.map((value, at) => 100 * (value + share * (after[at] - value)));
  Object.assign($(".box", layer).style, { left: `${x0}%`, top: `${y0}%`, width: `${x1 - x0}%`, height: `${y1 - y0}%` });
}

// "timeupdate" comes only a few times a second.
function updateEachFrame() {
  update();
  video.requestVideoFrameCallback(updateEachFrame);
}

function seek(time) {
  if (stillTime === null) video.currentTime = time;
  else [stillTime, $("#still").src] = [time, `${address}/frame?time=${time}`];
  update();
}

const clearestTime = (step) => Number($(".moment", step)?.dataset.time ?? (+step.dataset.start + +step.dataset.end) / 2);

// A browser that lacks the picture's codec may play the sound alone, with no error.
const isUnplayable = () => video.error || (hasPicture && video.readyState && !video.videoWidth);

// Stills stand in for the video until there is a copy that plays.
async function checkPlayable() {
  if (!address || stillTime !== null || !isUnplayable()) return;
  video.pause();
  [stillTime, video.hidden, $("#still").hidden] = [0, true, !hasPicture];
  seek(video.currentTime || (timedSteps().map(clearestTime)[0] ?? 0));
  const copy = await playableCopy(address, video);
  if (!copy) return;
  [video.src, video.currentTime] = [copy, stillTime];
  [stillTime, video.hidden, $("#still").hidden] = [null, false, true];
}

export function follow(job, content) {
  const isFirst = !address;
  [address, hasPicture] = [job, Boolean(content.video.width)];
  show(null);
  forgetStory();
  if (isUnplayable()) checkPlayable();
  else if (isFirst && video.paused && !video.currentTime && timedSteps().length) seek(clearestTime(timedSteps()[0]));
  update();
}

// The browser puts the video alone on the screen, and only a popover can lie above it.
function keepBoxesInFullScreen() {
  const overlay = $("#overlay");
  overlay.popover = document.fullscreenElement === video ? "manual" : null;
  if (overlay.popover) overlay.showPopover();
}

function goTo(step, entity) {
  video.pause();
  const moment = [...step.querySelectorAll(".moment")].find(({ content }) => $(`[data-entity~="${entity}"]`, content));
  if (step.dataset.start) seek(moment ? Number(moment.dataset.time) : clearestTime(step));
  step.focus({ preventScroll: true });
  step.scrollIntoView({ block: "nearest" });
}

if (video) {
  keepShape(video);
  video.addEventListener("timeupdate", update);
  for (const name of ["error", "loadedmetadata"]) video.addEventListener(name, checkPlayable);
  document.addEventListener("fullscreenchange", keepBoxesInFullScreen);
  video.requestVideoFrameCallback?.(updateEachFrame);
  const tell = ({ target }) => target.closest(".thing") && tellStory(target.closest(".thing").dataset.entity, goTo);
  document.addEventListener("click", tell);
  document.addEventListener("keydown", (event) => event.key === "Enter" && tell(event));
  document.addEventListener("seek", (event) => {
    event.preventDefault();
    seek(Number(event.target.dataset.seek));
    if (stillTime === null) video.play();
  });
  document.addEventListener("jump", (event) => {
    event.preventDefault();
    goTo(event.target);
  });
  document.addEventListener("click", ({ target }) => {
    const [node, step] = [target.closest(".node"), target.closest("[data-play]")?.closest(".step")];
    if (node) goTo($(node.getAttribute("href")));
    if (step) seek(stillTime === null ? Number(step.dataset.start) : clearestTime(step));
    if (step && stillTime === null) video.play();
  });
}
