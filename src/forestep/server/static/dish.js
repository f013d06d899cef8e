// The page to cook from.
import { stayAwake } from "./awake.js";
import { offerCamera } from "./camera.js";
import { showClip } from "./clip.js";
import { $, element, guarded } from "./common.js";
import * as moves from "./moves.js";
import { SyncedDish } from "./syncing.js";
import { tick } from "./timers.js";

const LONG_STEP = 160;
const synced = new SyncedDish($("#dish").dataset.id, show);
const drawn = new Map();

// Only what has changed is drawn again, so that no button goes from under a finger.
function draw(place, values, make) {
  if (drawn.get(place) === JSON.stringify(values)) return;
  drawn.set(place, JSON.stringify(values));
  $(place).replaceChildren(...values.map(make));
}

const amount = ({ text, note }) => element("li", {}, text, ...(note ? [" ", element("small", {}, note)] : []));

function choice({ number, text, guessed, isDone }) {
  const properties = { onclick: () => go({ step: number }), className: isDone ? "done" : "" };
  return element("button", properties, `${number}. ${text}${guessed ? " (guessed)" : ""}`);
}

function offer({ id, name, seconds, length }) {
  const onclick = () => synced.change({ timers: { [id]: synced.now() + seconds } });
  return element("button", { onclick }, `Start ${length}: ${name}`);
}

function showStep(dish) {
  const step = dish.finished ? null : dish.steps[dish.step - 1];
  const place = step ? `Step ${step.number} of ${dish.steps.length}${dish.done.includes(step.number) ? " · done" : ""}` : "Finished";
  draw("#place", [place, ...(step?.guessed ? ["guessed from the pictures"] : [])], (text, at) => (at ? element("mark", {}, text) : text));
  draw("#words", [step ? step.text || "No words for this step." : "That was the last step."], String);
  $("#words").classList.toggle("long", step?.text.length > LONG_STEP);
  draw("#takes", step?.ingredients ?? [], amount);
  draw("#timers", dish.timers.filter((timer) => timer.step === step?.number && !timer.ends), offer);
  showClip(dish.job, step);
  $("#back").disabled = dish.step === 1 && !dish.finished;
  $("#next").disabled = dish.step === dish.steps.length || dish.finished;
  $("#done").disabled = dish.finished;
}

function showScale(dish) {
  draw("#facts", [dish.servings ?? (dish.factor !== 1 && `× ${+dish.factor.toFixed(2)}`), dish.total_time].filter(Boolean), (fact) => element("span", {}, fact));
  draw("#ingredients", dish.ingredients, amount);
  [$("#servings-row").hidden, $("#scaled").hidden] = [!dish.serving_count, dish.factor === 1];
  const other = $(`[data-factor="${dish.factor}"]`) ? "" : +dish.factor.toFixed(2);
  for (const [input, value] of [[$("#servings"), dish.serving_count], [$("#factor"), other]]) {
    if (document.activeElement !== input) input.value = value;
  }
  for (const button of document.querySelectorAll("[data-factor]")) button.ariaPressed = +button.dataset.factor === dish.factor;
  for (const button of document.querySelectorAll("[data-units]")) button.ariaPressed = button.dataset.units === (dish.units ?? "");
}

function show() {
  const dish = synced.dish;
  $("#offline").hidden = !synced.isOffline;
  if (!dish) return;
  showStep(dish);
  showScale(dish);
  [$("#meanwhile").hidden, $("#meanwhile h2").textContent] = [!dish.free.length, dish.meanwhile];
  draw("#free", dish.free.map((number) => dish.steps[number - 1]), choice);
  $("#vessels").hidden = dish.finished || !dish.vessels.length;
  draw("#vessels ul", dish.vessels, ({ name, holds }) => element("li", {}, element("b", {}, `In the ${name}: `), holds.join(", ")));
  draw("#all-steps", dish.steps.map((step) => ({ ...step, isDone: dish.done.includes(step.number) })), choice);
  stayAwake(!dish.finished || dish.timers.some(({ ends }) => ends));
  tick(synced);
}

function go(change) {
  $("#list").open = false;
  synced.change(change);
  $("#in-hand").scrollIntoView({ block: $("#in-hand").offsetHeight > innerHeight / 2 ? "start" : "nearest" });
}

// So that the page itself can be reloaded with no connection. Browsers allow it over HTTPS and on localhost.
async function storePage() {
  const parts = performance.getEntriesByType("resource").map(({ name }) => name).filter((name) => /\.(js|css)$/.test(name));
  await (await caches.open("dishes")).addAll([location.pathname, ...new Set(parts)]);
  await navigator.serviceWorker.register("/dishes/offline.js");
}

const scale = (wanted) => guarded(() => synced.scale(wanted()));
for (const name of ["back", "done", "next"]) $(`#${name}`).onclick = () => synced.dish && go(moves[name](synced.dish, synced.now()));
for (const input of [$("#servings"), $("#factor")]) input.onchange = scale(() => (input.value ? { [input.id]: Number(input.value) } : {}));
for (const button of document.querySelectorAll(".scale button")) {
  const { servings, factor, units } = button.dataset;
  const count = () => Math.max(1, Math.round(synced.dish.serving_count) + Number(servings));
  button.onclick = scale(() => (servings ? { servings: count() } : factor ? { factor: Number(factor) } : { units: units || null }));
}
offerCamera(() => ({ dish: synced.id }), { onStep: () => synced.sync(), isMissed: (step) => !synced.dish.done.includes(step) });
setInterval(() => tick(synced), 250);
addEventListener("load", () => storePage().catch(() => {}));
show();
synced.sync().then(() => ($("#list").open = synced.dish?.step === 1 && !synced.dish.done.length && !$("#running li")));
