// The dialog that corrects a step. Only what was changed is sent, so the rest stays the model's.
import { $, call, complain, element, guarded } from "./common.js";

const EDGES = ["left", "top", "right", "bottom"];
const [dialog, form, sketch] = [$("#editor"), $("#step-form"), $("#sketch")];
const fields = form.elements;
const numberIn = (field) => (field.value === "" ? null : Number(field.value));
let address, content, number, step, things, onSaved;

const thing = () => things[fields.entity.selectedIndex];

export function openEditor(...given) {
  [address, content, number, onSaved] = given;
  step = content.steps[number - 1];
  things = (step.actions ?? []).flatMap((action) => (action.entities ?? []).map((entity, index) => ({ action, entity, index, changes: {} })));
  $("#editor-title").textContent = `Correct step ${number}`;
  complain(null, $("#editor-problem"));
  for (const name of ["text", "start", "end"]) fields[name].value = step[name] ?? "";
  fields.entity.replaceChildren(...things.map(({ action, entity }) => element("option", {}, `${entity.text || "(it)"} · ${action.verb}`)));
  $("#entity-fields").hidden = !things.length;
  if (things.length) showThing();
  dialog.showModal();
}

function showThing() {
  const { action, entity, changes } = thing();
  const all = content.steps.flatMap((own, at) => (own.actions ?? []).map((other) => [other, at + 1]));
  const earlier = all.slice(0, all.findIndex(([other]) => other === action)).map(([other, at]) => {
    const objects = (other.entities ?? []).map(({ text }) => text).filter(Boolean).slice(0, 2).join(", ");
    return element("option", { value: other.id }, `Step ${at}: ${other.verb} ${objects}`);
  });
  fields.origin.replaceChildren(element("option", { value: "" }, "Nowhere: it is fresh"), ...earlier);
  fields.origin.value = ("origin" in changes ? changes.origin : entity.reference?.action) ?? "";

  const box = changes.grounding ?? entity.grounding ?? { box: [0.25, 0.25, 0.75, 0.75], visible: false };
  const isInPhoto = Boolean(step.images?.length) && box.time == null;
  $("#box-fields").hidden = !isInPhoto && !content.video?.width;
  [$("#photo-field").hidden, $("#time-field").hidden] = [!isInPhoto, isInPhoto];
  Object.assign(fields.photo, { max: step.images?.length || 1, value: 1 + (box.photo ?? Math.max(0, step.images?.indexOf(box.image) ?? 0)) });
  fields.time.value = box.time ?? ((step.start ?? 0) + (step.end ?? step.start ?? 0)) / 2;
  fields.visible.checked = box.visible ?? true;
  setEdges(box.box);
  drawBox();
}

function setEdges(box) {
  EDGES.forEach((edge, at) => (fields[edge].value = Math.round(1000 * box[at]) / 10));
}

function boxInForm() {
  const place = $("#photo-field").hidden ? { time: numberIn(fields.time) ?? 0 } : { photo: (numberIn(fields.photo) ?? 1) - 1 };
  return { box: EDGES.map((edge) => Math.round(100 * fields[edge].value) / 10000), visible: fields.visible.checked, ...place };
}

function drawBox() {
  if ($("#box-fields").hidden) return;
  const { box: [left, top, right, bottom], time, photo, visible } = boxInForm();
  const source = photo === undefined ? `${address}/frame?time=${time}` : `${address}/steps/${number}/photos/${photo}`;
  if ($("img", sketch).getAttribute("src") !== source) $("img", sketch).src = source;
  $(".box", sketch).style.inset = [top, 1 - right, 1 - bottom, left].map((share) => `${100 * share}%`).join(" ");
  $(".box", sketch).hidden = !visible;
}

function boxChanged() {
  thing().changes.grounding = boxInForm();
  drawBox();
}

function pointIn({ clientX, clientY }) {
  const { left, top, width, height } = sketch.getBoundingClientRect();
  return [(clientX - left) / width, (clientY - top) / height].map((share) => Math.min(1, Math.max(0, share)));
}

sketch.onpointerdown = (down) => {
  const [x0, y0] = pointIn(down);
  sketch.setPointerCapture(down.pointerId);
  sketch.onpointermove = (move) => {
    const [x1, y1] = pointIn(move);
    setEdges([Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)]);
    fields.visible.checked = true;
    boxChanged();
  };
};
sketch.onlostpointercapture = () => (sketch.onpointermove = null);
$("#box-fields").oninput = ({ target }) => {
  if (EDGES.includes(target.name)) fields.visible.checked = true;
  boxChanged();
};
fields.entity.onchange = showThing;
fields.origin.onchange = () => (thing().changes.origin = numberIn(fields.origin));

async function save(event) {
  event.preventDefault();
  // Things go first: a new sentence may renumber them.
  for (const { action, index, changes } of things) {
    if (Object.keys(changes).length) await call("PATCH", `${address}/actions/${action.id}/entities/${index}`, changes).then(() => void onSaved());
  }
  const typed = { text: fields.text.value, start: numberIn(fields.start), end: numberIn(fields.end) };
  const changes = Object.entries(typed).filter(([name, value]) => value !== (step[name] ?? null));
  if (changes.length) await call("PATCH", `${address}/steps/${number}`, Object.fromEntries(changes)).then(() => void onSaved());
  dialog.close();
}

async function remove() {
  if (!confirm(`Remove step ${number}?`)) return;
  await call("DELETE", `${address}/steps/${number}`).then(() => void onSaved());
  dialog.close();
}

form.onsubmit = guarded(save, $("#editor-problem"));
$("#remove").onclick = guarded(remove, $("#editor-problem"));
$("#close").onclick = () => dialog.close();
