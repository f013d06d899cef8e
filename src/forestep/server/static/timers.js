// The timers that are running, and their bell.
import { $, element } from "./common.js";

const [rows, title] = [new Map(), document.title];
const sound = new AudioContext();
let rang = 0;

function clock(seconds) {
  const [hours, minutes, rest] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60];
  return (hours ? [hours, minutes, rest] : [minutes, rest]).map((part, at) => String(part).padStart(at ? 2 : 1, "0")).join(":");
}

function ring() {
  if (performance.now() - rang < 1500) return;
  rang = performance.now();
  if (sound.state !== "running") return;
  navigator.vibrate?.([200, 100, 200]);
  for (const after of [0, 0.25, 0.5]) {
    const beep = new OscillatorNode(sound, { type: "square", frequency: 1320 });
    beep.connect(new GainNode(sound, { gain: 0.25 })).connect(sound.destination);
    beep.start(sound.currentTime + after);
    beep.stop(sound.currentTime + after + 0.14);
  }
}

function row({ id, name }, synced) {
  const set = (ends) => synced.change({ timers: { [id]: ends } });
  const longer = () => set(Math.max(synced.dish.timers.find((timer) => timer.id === id).ends, synced.now()) + 60);
  return element(
    "li",
    {},
    element("span", {}, name, element("time")),
    element("button", { onclick: longer, ariaLabel: `A minute more for ${name}` }, "+1 min"),
    element("button", { onclick: () => set(null), ariaLabel: `Stop ${name}` }, "Stop"),
  );
}

// A row is made once, so that its buttons never go from under a finger.
export function tick(synced) {
  const running = synced.dish?.timers.filter(({ ends }) => ends) ?? [];
  for (const [id, own] of rows) {
    if (running.some((timer) => timer.id === id)) continue;
    rows.delete(id);
    own.remove();
  }
  const ringing = running.filter(({ ends }) => ends <= synced.now());
  for (const timer of running) {
    if (!rows.has(timer.id)) rows.set(timer.id, $("#running").appendChild(row(timer, synced)));
    const [own, left, isRinging] = [rows.get(timer.id), Math.ceil(timer.ends - synced.now()), ringing.includes(timer)];
    const text = isRinging ? `Time is up${left <= -60 ? `, ${Math.floor(-left / 60)} min ago` : ""}` : clock(left);
    own.classList.toggle("ringing", isRinging);
    $("span", own).role = isRinging ? "alert" : "timer";
    if ($("time", own).textContent !== text) $("time", own).textContent = text;
  }
  $("#muted").hidden = !running.length || sound.state === "running" || navigator.userActivation?.hasBeenActive;
  $("#dish").style.setProperty("--timers", `${$("#running").offsetHeight}px`);
  document.title = ringing.length ? `Time is up: ${ringing[0].name}` : title;
  if (ringing.length) ring();
}

// A browser lets a page make sound only once it has been touched.
for (const name of ["click", "keydown"]) addEventListener(name, () => sound.resume(), { capture: true });
if (navigator.audioSession) navigator.audioSession.type = "playback"; // or an iPhone's silent switch mutes the bell
