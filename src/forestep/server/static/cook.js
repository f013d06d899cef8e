// Starting a dish, or going back to one.
import { offerCamera } from "./camera.js";
import { $, call, element, guarded, sleep } from "./common.js";
import { keep, keepText } from "./kept.js";

async function start(address, recipe) {
  const buttons = [...document.querySelectorAll("#new-dish button, #jobs button")];
  for (const button of buttons) button.disabled = true;
  $("#starting").textContent = "Reading the recipe…";
  try {
    return `/dishes/${(await call("POST", address, recipe)).id}`;
  } finally {
    for (const button of buttons) button.disabled = false;
    $("#starting").textContent = "";
  }
}

function dishRow({ id, title, state }) {
  const onclick = guarded(async () => {
    if (!confirm(`Delete “${title}”, with its place and timers?`)) return;
    await call("DELETE", `/api/dishes/${id}`);
    keep(`dish:${id}`, null);
    await list();
  });
  const button = element("button", { onclick, ariaLabel: `Delete ${title}` }, "Delete");
  return element("li", {}, element("a", { href: `/dishes/${id}` }, title), element("span", { className: "aside" }, state), button);
}

function jobRow({ id, name }) {
  const onclick = guarded(async () => location.assign(await start("/api/dishes", { job: id })));
  return element("li", {}, element("span", {}, name), element("button", { onclick, ariaLabel: `Cook ${name}` }, "Cook"));
}

async function list() {
  const [dishes, jobs] = await Promise.all([call("GET", "/api/dishes"), call("GET", "/api/jobs")]);
  $("#dishes").replaceChildren(...dishes.map(dishRow));
  $("#jobs").replaceChildren(...jobs.filter(({ state }) => state === "done").map(jobRow));
  [$("#in-progress").hidden, $("#analysed").hidden] = [!dishes.length, !$("#jobs li")];
}

// A job's page links here. The address is replaced, so that going back starts no second dish.
async function arrive() {
  const job = new URLSearchParams(location.search).get("job");
  history.replaceState(null, "", "/cook");
  await list();
  if (!job) return;
  while (["queued", "running"].includes((await call("GET", `/api/jobs/${job}`)).state)) { // as just after a correction
    $("#starting").textContent = "Waiting for the job to finish…";
    await sleep(1000);
  }
  location.replace(await start("/api/dishes", { job }));
}

keepText($("#recipe"), "cook");
offerCamera(() => ({ text: $("#recipe").value }));
$("#new-dish").onsubmit = guarded(async (event) => {
  event.preventDefault();
  if (!$("#recipe").value.trim()) throw new Error("Paste a recipe first, or open a file.");
  location.assign(await start("/api/dishes", { text: $("#recipe").value }));
});
$("#choose").onclick = () => $("#file").click();
$("#file").onchange = guarded(async ({ target }) => {
  const [form, [file]] = [new FormData(), target.files];
  if (/^(video|audio)\//.test(file.type)) throw new Error("Drop a video on Analyse first, and then cook from its job.");
  form.append("file", file);
  target.value = "";
  location.assign(await start("/api/dishes/from-file", form));
});
addEventListener("pageshow", guarded(arrive));
