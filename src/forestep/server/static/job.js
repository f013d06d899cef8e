// Watches a job, redraws its result whenever the document changes, and hands each button to its editor.
import { $, call, complain, element, guarded } from "./common.js";
import { addStep, correctStep } from "./editor.js";
import { address, redraw, save, shown } from "./edits.js";
import { follow } from "./player.js";
import { correctRecipe } from "./recipe-editor.js";
import { splitStep } from "./splitter.js";

const STATES = { queued: "Waiting its turn…", running: "Working…", cancelled: "Cancelled.", done: "" };
let wake = () => {};

function showStatus(job) {
  const isActive = ["queued", "running"].includes(job.state);
  const isRework = isActive && job.revision > 0;
  const words = isRework ? "Saved. Working out what follows from it…" : (STATES[job.state] ?? `It failed: ${job.error}`);
  if ($("#state").textContent !== words) $("#state").textContent = words;
  if ($("h1").textContent !== job.name) [$("h1").textContent, document.title] = [job.name, `${job.name} · Forestep`];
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

function showAroundResult() {
  const { content, undo, redo } = shown;
  $("#downloads").hidden = false;
  const isRecipe = content.shows_cooking !== false && !content.steps.every((step) => step.guessed && !step.evidence);
  for (const link of document.querySelectorAll(".recipe-link")) link.hidden = !isRecipe;
  $("#chapters-link").hidden = !content.steps.some((step) => step.start != null);
  [$("#history").hidden, $("#undo").hidden, $("#redo").hidden] = [!undo && !redo, !undo, !redo];
  [$("#undo").textContent, $("#redo").title] = [`Undo: ${undo}`, redo];
  if ($("#video")) follow(address, content);
  wake();
}

// It goes on asking through a restart of the server, and after the job is done, since another tab may change it.
async function watch() {
  for (let hasFailed = false, isActive = true; ; ) {
    const woken = new Promise((resolve) => (wake = resolve));
    try {
      if (isActive || !document.hidden) {
        const job = await call("GET", address);
        if (job.revision !== shown.revision) await redraw();
        if (hasFailed) complain(null);
        [hasFailed, isActive] = [false, showStatus(job)];
      }
    } catch (error) {
      if (error.status === 404) return complain(new Error("This job has been deleted."));
      hasFailed = true;
      complain(error);
    }
    setTimeout(wake, isActive && !hasFailed ? 400 : 2000);
    await woken;
  }
}

// The menu and the focus go with the step, so that it can be moved again.
async function move(number, to) {
  if (!(await save(["POST", `/steps/${number}/move`, { to }]))) return;
  [$(`#more-${number}`).open, $(`#more-${to}`).open] = [false, true];
  ($(`#more-${to} [data-do="${to < number ? "up" : "down"}"]`) ?? $(`#more-${to} summary`)).focus();
}

const TOOLS = {
  recipe: correctRecipe,
  correct: correctStep,
  add: addStep,
  split: splitStep,
  merge: (number) => save(["POST", `/steps/${number}/merge`]),
  up: (number) => move(number, number - 1),
  down: (number) => move(number, number + 1),
};

for (const verb of ["cancel", "retry"]) $(`#${verb}`).onclick = guarded(() => call("POST", `${address}/${verb}`).then(() => wake()));
for (const way of ["undo", "redo"]) $(`#${way}`).onclick = guarded(() => save(["POST", `/${way}`]));
$("#result").addEventListener("click", ({ target }) => {
  const tool = target.closest("[data-do]")?.dataset;
  if (tool) guarded(TOOLS[tool.do])(Number(tool.step));
});
document.addEventListener("redrawn", showAroundResult);
document.addEventListener("visibilitychange", () => wake());
watch();
