// Sends the camera's latest frame, waits for the answer, and so drops frames rather than fall behind.
import { $, call, complain, element, guarded, keepShape, sleep } from "./common.js";
import { keep, recall } from "./kept.js";
import { mayPass, within } from "./patience.js";

const [GAP, LONGEST_SIDE, LONGEST_WAIT] = [500, 1024, 30_000];
const camera = $("#camera");
// The tab keeps one name for its follower, so that a reload replaces it and leaves none behind.
const fresh = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
const follower = `/followers/${keep("follower", recall("follower", "sessionStorage") ?? fresh(), "sessionStorage")}`;
let watch = null; // whatever was begun for an earlier one is dropped when it returns

function frame() {
  const shrink = Math.min(1, LONGEST_SIDE / Math.max(camera.videoWidth, camera.videoHeight));
  const canvas = element("canvas", { width: camera.videoWidth * shrink, height: camera.videoHeight * shrink });
  canvas.getContext("2d").drawImage(camera, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.85));
}

function show(html, own) {
  for (const piece of element("div", { innerHTML: html }).children) { // the server has escaped it
    const [kind, step] = [piece.dataset.for, Number(piece.dataset.step)];
    if (kind === "skipped") {
      if (step > own.unwatched && own.isMissed(step)) $("#skipped").append(piece.content);
    } else if (kind !== "step") $(`#${kind}`)?.replaceChildren(piece.content);
    else if (piece.innerHTML !== own.shown) {
      [own.shown, own.furthest] = [piece.innerHTML, Math.max(own.furthest, step)];
      $("#overlay").replaceChildren();
      $("#step").replaceChildren(piece.content);
      own.onStep();
    }
  }
}

function display(state) {
  [$("#start").hidden, $("#stop").hidden, $("#screen").hidden] = [Boolean(watch), !watch, !watch];
  $("#camera-state").textContent = state;
}

function stop() {
  if (!watch) return;
  for (const track of watch.stream?.getTracks() ?? []) track.stop();
  watch = null;
  fetch(`/api${follower}`, { method: "DELETE", keepalive: true }).catch(() => {}); // or else it is let go when idle
  $("#overlay").replaceChildren();
  display("");
}

async function open(own) {
  if (!navigator.mediaDevices) throw new Error("A browser gives its camera only to localhost, or to a page served over HTTPS.");
  own.stream = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment", width: 1280 } }).catch((error) => {
    throw new Error(`The camera could not be started: ${error.message}`);
  });
  if (watch !== own) return own.stream.getTracks().forEach((track) => track.stop());
  own.stream.getVideoTracks()[0].addEventListener("ended", () => {
    stop();
    complain(new Error("The camera has stopped. Is it unplugged? Start it again when it is back."));
  });
  camera.srcObject = own.stream;
  await camera.play();
}

async function follow(own) {
  for (let [began, isKnown, wasKnown] = [performance.now(), false, false]; watch === own; ) {
    const [pause, time] = [sleep(GAP), ((performance.now() - began) / 1000).toFixed(2)];
    try {
      if (isKnown) {
        const html = await within(LONGEST_WAIT, call("POST", `/pieces${follower}/frames?time=${time}`, await frame()));
        if (watch === own) show(html, own);
      } else {
        await call("PUT", `/api${follower}`, own.recipe);
        // A new follower has not seen the steps that the last one did.
        [isKnown, wasKnown, own.unwatched] = [true, true, own.furthest];
      }
      if (watch === own) display("");
    } catch (error) {
      if (watch !== own) return;
      if (error.status === 404 && isKnown) isKnown = false; // the server has restarted
      else if (!mayPass(error) || (error.status && !wasKnown)) throw error;
      display("The server cannot be reached just now. Trying again…");
    }
    await pause;
  }
}

// `recipe` gives what the follower is to follow. `isMissed` says whether a step that it did not see is worth a word.
export function offerCamera(recipe, { onStep = () => {}, isMissed = () => true } = {}) {
  keepShape(camera);
  $("#start").onclick = guarded(async () => {
    const own = (watch = { recipe: recipe(), onStep, isMissed, furthest: 0 });
    for (const place of ["#step", "#skipped", "#forecast"]) $(place)?.replaceChildren();
    display("Loading the models…");
    $("#stop").focus();
    try {
      await open(own);
      await follow(own);
    } catch (error) {
      if (watch !== own) return;
      stop();
      throw error;
    }
  });
  $("#stop").onclick = () => {
    stop();
    $("#start").focus();
  };
  addEventListener("pagehide", stop);
}
