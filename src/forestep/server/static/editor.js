// The dialog that corrects or adds a step. Only what was changed is sent, so the rest stays the model's.
import { $, element } from "./common.js";
import { address, editor, findAgain, numberIn, whereNow } from "./edits.js";

const EDGES = ["left", "top", "right", "bottom"];
const [dialog, sketch] = [$("#editor"), $("#sketch")];
const fields = $("#step-form").elements;
let content, number, step, things, isNew;

const thing = () => things[fields.entity.selectedIndex];
const actionsOf = (steps) => steps.flatMap((own) => own.actions ?? []);

function typedChanges() {
  const typed = { text: fields.text.value, start: numberIn(fields.start), end: numberIn(fields.end) };
  return Object.fromEntries(Object.entries(typed).filter(([name, value]) => value !== (step[name] ?? null)));
}

function show(...given) {
  [content, number, isNew] = given;
  step = isNew ? {} : content.steps[number - 1];
  things = actionsOf([step]).flatMap((action) =>
    (action.entities ?? []).map((entity, index) => ({ action, entity, index, name: `${entity.text || "(it)"} · ${action.verb}`, changes: {} })),
  );
  $("#editor-title").textContent = `${isNew ? "Add" : "Correct"} step ${number}`;
  for (const name of ["text", "start", "end"]) fields[name].value = step[name] ?? "";
  fields.text.required = isNew || Boolean(step.text);
  fields.entity.replaceChildren(...things.map(({ name }) => element("option", {}, name)));
  [$("#entity-fields").hidden, $("#entity-fields").disabled, $("#remove").hidden] = [!things.length, !things.length, isNew];
  if (things.length) showThing();
}

function request() {
  const changes = typedChanges();
  if (!changes.text) delete changes.text;
  if (isNew) return ["POST", "/steps", { number, ...changes }];
  const entities = things.filter((own) => Object.keys(own.changes).length).map(({ action, index, changes }) => ({ action: action.id, index, ...changes }));
  if (entities.length) changes.entities = entities;
  return Object.keys(changes).length ? ["PATCH", `/steps/${number}`, changes] : null;
}

// Shows the same step as it is now, with what was typed laid over it.
function catchUp(latest) {
  const [typed, old, before, wasNew, chosen] = [typedChanges(), things, content, isNew, thing()?.name];
  const found = findAgain(before, number - wasNew, latest); // a new step goes by the one before it
  if (!("text" in typed) && !found) typed.text = step.text ?? "";
  if (found) show(latest, found + wasNew, wasNew);
  else show(latest, Math.min(number, latest.steps.length + 1), true);
  for (const [name, value] of Object.entries(typed)) fields[name].value = value ?? "";
  if (wasNew) return `It will be step ${number}.`;
  if (!found) return `That step is gone, so Save adds this as a new step ${number}.`;
  const verbOf = (steps, id) => actionsOf(steps).find((action) => action.id === id)?.verb;
  const lost = old.filter(({ name, changes }, at) => {
    const namesake = old.slice(0, at).filter((other) => other.name === name).length;
    const heir = things.filter((other) => other.name === name)[namesake];
    const fits = heir && verbOf(before.steps, changes.origin) === verbOf(latest.steps, changes.origin);
    if (fits) heir.changes = changes;
    return !fits && Object.keys(changes).length;
  });
  fields.entity.selectedIndex = Math.max(0, things.findIndex(({ name }) => name === chosen));
  if (things.length) showThing();
  return [whereNow(latest, number), ...lost.map(({ name }) => `Your change to “${name}” no longer fits.`)].join(" ");
}

const { open, send } = editor(dialog, request, catchUp);
export const correctStep = (at) => open((now) => show(now, at, false));
export const addStep = (after) => open((now) => show(now, after + 1, true));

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
  fields.unwanted.checked = fields.origin.disabled = Boolean(changes.remove);
  $("#box-fields").hidden = Boolean(changes.remove) || (!isInPhoto && !content.video?.width);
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
fields.unwanted.onchange = () => {
  if (fields.unwanted.checked) thing().changes.remove = true;
  else delete thing().changes.remove;
  showThing();
};
fields.origin.onchange = () => (thing().changes.origin = numberIn(fields.origin));
$("#remove").onclick = () => send(["DELETE", `/steps/${number}`]);
