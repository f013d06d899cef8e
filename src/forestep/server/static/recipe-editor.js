// The dialog that corrects the title, the servings, the time and the ingredients.
import { $ } from "./common.js";
import { editor, numberIn, shown } from "./edits.js";

const fields = $("#recipe-editor form").elements;
let stored;

const typedNames = () => Object.keys(stored).filter((name) => fields[name].value !== stored[name]);

function show(content, keeping = []) {
  const minutes = content.total_time == null ? "" : String(content.total_time / 60);
  stored = { title: content.title ?? "", servings: content.servings?.text ?? "", minutes, ingredients: shown.ingredients.join("\n") };
  for (const name in stored) if (!keeping.includes(name)) fields[name].value = stored[name];
}

function request() {
  const { minutes, ingredients, ...changes } = Object.fromEntries(typedNames().map((name) => [name, fields[name].value]));
  if (minutes !== undefined) changes.total_time = numberIn(fields.minutes) && 60 * minutes;
  if (ingredients !== undefined) changes.ingredients = ingredients.split("\n");
  return Object.keys(changes).length ? ["PATCH", "", changes] : null;
}

function catchUp(latest) {
  const [typed, before] = [typedNames(), stored];
  show(latest, typed);
  const clashes = typed.filter((name) => stored[name] !== before[name]);
  return clashes.map((name) => `Yours would replace the new ${name}: “${stored[name].replaceAll("\n", "; ")}”.`).join(" ");
}

const { open } = editor($("#recipe-editor"), request, catchUp);
export const correctRecipe = () => open(show);
