// One request is out at a time. Until the text has its own forecast, the last one is marked as old.
import { $, call, complain, sleep } from "./common.js";
import { keepText } from "./kept.js";
import { mayPass, within } from "./patience.js";

const [PAUSE, LONGEST_PAUSE, LONGEST_WAIT] = [250, 8000, 60_000];
let [answered, refused, isBusy] = [null, null, false];

function mark() {
  const isStale = answered !== null && answered !== $("#recipe").value;
  for (const place of ["#now", "#result"]) $(place).classList.toggle("stale", isStale);
  $("#stale").textContent = isStale ? "This forecast is for earlier text." : "";
}

async function ask() {
  mark();
  if (isBusy) return;
  isBusy = true;
  for (let pause = PAUSE; await sleep(pause).then(() => ![answered, refused].includes($("#recipe").value)); ) {
    const text = $("#recipe").value;
    try {
      $("#result").innerHTML = await within(LONGEST_WAIT, call("POST", "/pieces/forecast", { text })); // the server has escaped it
      $("#now").replaceChildren($("#result .forecast") ?? "");
      [answered, refused, pause] = [text, null, PAUSE];
      complain(null);
    } catch (error) {
      if (mayPass(error)) pause = Math.min(2 * pause, LONGEST_PAUSE);
      else refused = text;
      complain(mayPass(error) ? new Error(`${error.message.replace(/\w$/, "$&.")} Trying again…`) : error);
    }
    mark();
  }
  if (answered === $("#recipe").value) {
    refused = null;
    complain(null);
  }
  isBusy = false;
}

keepText($("#recipe"), "type");
$("#recipe").addEventListener("input", ask);
ask();
