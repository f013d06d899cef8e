// Watches a job, and redraws its result whenever the document changes.
import { $, call, complain, element, guarded, sleep } from "./common.js";
import { openEditor } from "./editor.js";
import { follow } from "./player.js";

const id = $("#job").dataset.id;
const address = `/api/jobs/${id}`;
const STATES = { queued: "Waiting its turn…", running: "Working…", cancelled: "Cancelled.", done: "" };
let [drawn, content, isWatching] = [0, null, false];

function showStatus(job) {
  const isActive = ["queued", "running"].includes(job.state);
  const isRework = isActive && job.revision > 0;
  const words = isRework ? "Saved. Working out what follows from it…" : (STATES[job.state] ?? `It failed: ${job.error}`);
  if ($("#state").textContent !== words) $("#state").textContent = words;
  $("#status").hidden = job.state === "done";
  $("#status").classList.toggle("brief", isRework);
  $("#cancel").hidden = !isActive;
  $("#retry").hidden = isActive;
  const stages = job.stages.map(({ name, done, total }, at) => {
    const bar = element("progress", total > 1 ? { max: total, value: done, ariaLabel: name } : { ariaLabel: name });
    return element("li", {}, name, at === job.stages.length - 1 ? bar : " ✓");
  });
  $("#stages").replaceChildren(...stages);
  $("#warnings").replaceChildren(...job.warnings.map((warning) => element("li", {}, warning)));
  return isActive;
}

async function draw(revision) {
  const [html, latest] = await Promise.all([call("GET", `/pieces/jobs/${id}`), call("GET", `${address}/document`)]);
  const focused = $("#result").contains(document.activeElement) && document.activeElement.ariaLabel;
  [drawn, content] = [revision, latest];
  $("#result").innerHTML = html; // the server has escaped it
  if (focused) $(`[aria-label="${focused}"]`)?.focus({ preventScroll: true });
  $("#downloads").hidden = false;
  $("#recipe-link").hidden = content.shows_cooking === false || content.steps.every((step) => step.guessed);
  $("#chapters-link").hidden = !content.steps.some((step) => step.start != null);
  if ($("#video")) follow(address);
}

// It goes on asking through a restart of the server.
async function watch() {
  if (isWatching) return;
  let hasFailed = false;
  for (isWatching = true; isWatching; ) {
    try {
      const job = await call("GET", address);
      if (job.revision !== drawn) await draw(job.revision);
      if (hasFailed) complain(null);
      [hasFailed, isWatching] = [false, showStatus(job)];
    } catch (error) {
      hasFailed = true;
      complain(error);
    }
    if (isWatching) await sleep(hasFailed ? 2000 : 400);
  }
}

for (const verb of ["cancel", "retry"]) $(`#${verb}`).onclick = guarded(() => call("POST", `${address}/${verb}`).then(watch));
$("#result").addEventListener("click", ({ target }) => {
  const number = Number(target.closest("[data-correct]")?.dataset.correct);
  if (number) openEditor(address, content, number, watch);
});
watch();
