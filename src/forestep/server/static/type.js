// One request is out at a time. When it returns, whatever has been typed since is asked about.
import { $, call, guarded, sleep } from "./common.js";

let [asked, isBusy] = [null, false];

async function ask() {
  if (isBusy) return;
  isBusy = true;
  try {
    while (await sleep(250).then(() => asked !== $("#recipe").value)) {
      asked = $("#recipe").value;
      $("#result").innerHTML = await call("POST", "/pieces/forecast", { text: asked }); // the server has escaped it
      $("#now").replaceChildren($("#result .forecast") ?? "");
    }
  } finally {
    isBusy = false;
  }
}

$("#recipe").addEventListener("input", guarded(ask));
guarded(ask)();
