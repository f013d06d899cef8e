// Has the server copy a video that this browser cannot decode.
import { $, call, sleep } from "./common.js";

function say(words) {
  const note = `This browser cannot play the video's format, so each step shows a still. ${words ?? ""}`;
  Object.assign($("#unplayable"), { hidden: words === null, textContent: note });
}

// Gives the copy's address, or nothing where there can be none.
export async function playableCopy(job, video) {
  const address = `${job}/playable`;
  if (video.src.endsWith(address) || !video.canPlayType('video/mp4; codecs="avc1.64001f"')) return say("");
  for (;;) {
    try {
      const { ready, done, total } = await call("POST", address);
      if (ready) break;
      say(`A copy that it can play is being made: ${Math.floor((100 * done) / (total || 1))}%.`);
    } catch (error) {
      if (error.status) return say(`No copy can be made: ${error.message}`); // or else the server is restarting
    }
    await sleep(1000);
  }
  say(null);
  return address;
}
