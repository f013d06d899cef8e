// The revision of the document that the page shows, and the one way by which the page changes it.
import { $, call, complain, guarded, sleep } from "./common.js";

export const address = `/api/jobs/${$("#job").dataset.id}`;
export const numberIn = (field) => (field.value === "" ? null : Number(field.value));
export let shown = { revision: 0 };
let [isSaving, asked, answered] = [false, 0, 0];

class Conflict extends Error {}

// A button that is replaced between its press and its release is never clicked, so a redraw waits for that.
let released;
$("#result").addEventListener("pointerdown", () => {
  released = Promise.race([new Promise((resolve) => addEventListener("click", resolve, { once: true })), sleep(2000)]);
});

export async function redraw() {
  const [piece, turn] = [document.createElement("template"), ++asked];
  piece.innerHTML = await call("GET", address.replace("/api/", "/pieces/")); // the server has escaped it
  const known = JSON.parse($("main", piece.content).dataset.known);
  await released;
  if (turn < answered) return;
  answered = turn;
  if (known.revision === shown.revision && known.edition === shown.edition) return;
  const focused = $("#result").contains(document.activeElement) && document.activeElement.ariaLabel;
  for (const { id } of document.querySelectorAll("#result details[id][open]")) piece.content.getElementById(id)?.toggleAttribute("open", true);
  $("#result").replaceChildren(piece.content);
  if (focused) $(`[aria-label="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  shown = known;
  document.dispatchEvent(new Event("redrawn"));
}

// What the positions in a request stand for.
function named({ edition, content }, body) {
  const parse = (step) => step.actions?.map(({ id, verb, entities }) => [id, verb, entities?.map(({ text }) => text)]);
  return JSON.stringify([edition, content.steps.map((step) => [step.text, body?.entities && parse(step)])]);
}

// A revision that only the models have changed since, and not in what the request names, is no conflict.
async function put(base, [method, path, body]) {
  try {
    await call(method, address + path, body, { "If-Match": `"${base.revision}"` });
  } catch (error) {
    if (error.status !== 409) throw error;
    await redraw();
    if (shown === base || named(shown, body) !== named(base, body)) throw new Conflict("The recipe has changed meanwhile, so nothing was saved.");
    await put(shown, [method, path, body]);
  }
}

// Says whether it was saved. A second click, before the page shows the first, is not.
export async function save(request, base = shown, beforeRedrawing = () => {}) {
  if (isSaving) return false;
  isSaving = true;
  try {
    await put(base, request);
    beforeRedrawing();
    await redraw();
    return true;
  } finally {
    isSaving = false;
  }
}

// A dialog that saves to the revision that it was opened on. After a conflict, `catchUp` points it at the new one,
// keeps what was typed, and says what the user should check.
export function editor(dialog, request, catchUp) {
  const problem = $(".problem", dialog);
  let base;
  const send = guarded(async (own) => {
    try {
      if (own) await save(own, base, () => dialog.close());
      else dialog.close();
    } catch (error) {
      if (!(error instanceof Conflict)) throw error;
      base = shown;
      throw new Error(`${error.message} ${catchUp(shown.content)} What you typed is kept: check it, and try again.`);
    }
  }, problem);
  $("form", dialog).onsubmit = (event) => {
    event.preventDefault();
    send(request());
  };
  $("[data-close]", dialog).onclick = () => dialog.close();
  function open(fill) {
    base = shown;
    fill(shown.content);
    complain(null, problem);
    dialog.showModal();
  }
  return { open, send };
}

// The number that a step has in a later revision, or 0. Its sentence tells it, and then the ids of its actions.
export function findAgain(before, number, latest) {
  const old = before.steps[number - 1];
  if (!old) return 0;
  const likeness = ({ text, actions }, at) => {
    const sharesAnAction = actions?.some(({ id, verb }) => old.actions?.some((own) => own.id === id && own.verb === verb));
    return 4 * (text === old.text) + 2 * Boolean(sharesAnAction) + (at === number - 1);
  };
  const scores = latest.steps.map(likeness);
  return Math.max(...scores) > 1 ? scores.indexOf(Math.max(...scores)) + 1 : 0;
}

export const whereNow = (latest, number) => `This is now step ${number}: “${latest.steps[number - 1].text ?? ""}”`;
