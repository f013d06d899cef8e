// Keeps the screen on while there is something to cook.
import { $, element } from "./common.js";

// Over plain HTTP there is no wake lock, but a browser leaves the screen on for a video with a sound track.
const silence = element("video", { src: "/static/silence.mp4", loop: true, playsInline: true, preload: "none" });
let [isWanted, lock] = [false, null];

async function update() {
  if (isWanted && !lock && !document.hidden) {
    lock = navigator.wakeLock?.request("screen") ?? Promise.reject();
    try {
      (await lock).addEventListener("release", () => (lock = null));
      $("#may-sleep").hidden = true;
    } catch {
      [lock, $("#may-sleep").hidden] = [null, false];
      silence.play().catch(() => {}); // it may play only after a touch
    }
  } else if (!isWanted) {
    silence.pause();
    lock?.then((held) => held.release(), () => {});
    lock = null;
  }
}

export function stayAwake(wanted) {
  if (wanted === isWanted) return;
  isWanted = wanted;
  update();
}

for (const name of ["visibilitychange", "click"]) addEventListener(name, update);
