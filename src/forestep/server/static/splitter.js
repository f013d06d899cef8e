// The dialog that makes two steps of one.
import { $ } from "./common.js";
import { editor, findAgain, numberIn, whereNow } from "./edits.js";

const fields = $("#splitter form").elements;
let content, number;

// A first offer, for the user to reword: the sentence's end, or else the joining word, that is nearest the middle.
function halves(text) {
  const offCentre = ({ index }) => Math.abs(index - text.length / 2);
  const joints = [/(?<=[.!?])\s+/g, /[,;]?\s+(?:and then|then|and)\s+|[,;]\s+/g].map((joint) => [...text.matchAll(joint)]);
  const cut = joints.find((found) => found.length)?.sort((first, second) => offCentre(first) - offCentre(second))[0];
  if (!cut) return [text, ""];
  const [first, second] = [text.slice(0, cut.index), text.slice(cut.index + cut[0].length)];
  return [first.replace(/(?<![.!?])$/, "."), second.charAt(0).toUpperCase() + second.slice(1)];
}

function point(...given) {
  [content, number] = given;
  $("#splitter-title").textContent = number ? `Split step ${number}` : "Split";
  $("#splitter .primary").disabled = !number;
}

function catchUp(latest) {
  point(latest, findAgain(content, number, latest));
  return number ? whereNow(latest, number) : "That step is gone.";
}

const request = () => ["POST", `/steps/${number}/split`, { first: fields.first.value, second: fields.second.value, time: numberIn(fields.time) }];
const { open } = editor($("#splitter"), request, catchUp);

export function splitStep(at) {
  open((now) => {
    point(now, at);
    const { text, start } = now.steps[at - 1];
    [fields.first.value, fields.second.value, fields.time.value] = [...halves(text ?? ""), ""];
    fields.time.parentElement.hidden = start == null;
  });
}
