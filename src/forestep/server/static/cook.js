// Sends the camera's latest frame, waits for the answer, and so drops frames rather than fall behind.
import { $, call, element, guarded, keepShape, sleep } from "./common.js";

const [GAP, LONGEST_SIDE] = [500, 1024];
const camera = $("#camera");
let follower = null;

function frame() {
  const shrink = Math.min(1, LONGEST_SIDE / Math.max(camera.videoWidth, camera.videoHeight));
  const canvas = element("canvas", { width: camera.videoWidth * shrink, height: camera.videoHeight * shrink });
  canvas.getContext("2d").drawImage(camera, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.85));
}

function show(html) {
  for (const piece of element("div", { innerHTML: html }).children) { // the server has escaped it
    if (piece.dataset.for === "step") $("#overlay").replaceChildren();
    $(`#${piece.dataset.for}`)[piece.dataset.for === "skipped" ? "append" : "replaceChildren"](piece.content);
  }
}

async function cook() {
  if (!navigator.mediaDevices) throw new Error("A browser gives its camera only to localhost, or to a page served over HTTPS.");
  $("#start").disabled = $("#recipe").readOnly = true;
  try {
    camera.srcObject = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment", width: 1280 } }).catch((error) => {
      throw new Error(`The camera could not be started: ${error.message}`);
    });
    await camera.play();
    for (const place of ["#skipped", "#forecast"]) $(place).replaceChildren();
    $("#step").replaceChildren(element("p", { className: "aside" }, "Loading the models…"));
    const own = (follower = (await call("POST", "/api/followers", { text: $("#recipe").value })).id);
    [$("#start").hidden, $("#stop").hidden] = [true, false];
    $("#stop").focus();
    for (const began = performance.now(); follower === own; ) {
      const [pause, time] = [sleep(GAP), (performance.now() - began) / 1000];
      show(await call("POST", `/pieces/followers/${own}/frames?time=${time.toFixed(2)}`, await frame()));
      await pause;
    }
    await call("DELETE", `/api/followers/${own}`);
  } finally {
    for (const track of camera.srcObject?.getTracks() ?? []) track.stop();
    $("#overlay").replaceChildren();
    $("#start").disabled = $("#start").hidden = $("#recipe").readOnly = false;
    $("#stop").hidden = true;
    $("#start").focus();
  }
}

keepShape(camera);
$("#start").onclick = guarded(cook);
$("#stop").onclick = () => (follower = null);
addEventListener("pagehide", () => follower && fetch(`/api/followers/${follower}`, { method: "DELETE", keepalive: true }));
