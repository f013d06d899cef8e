// A thing's story: where it first appeared, and what it became. It is read from the actions that the page lists.
import { $, element } from "./common.js";

const originsOf = (thing) => thing.dataset.origins.split(" ").filter(Boolean);
const nameOf = (thing) => thing.firstChild.textContent.trim();
const lastWord = (thing) => nameOf(thing).toLowerCase().split(" ").at(-1);
const verbOf = (thing) => $("[data-action]", thing.closest(".action"));

// Of all that went into its origin, the thing is the one of the same name, or else the one with the longest past.
function earlier(thing, all) {
  const inputs = all.filter((other) => verbOf(other).dataset.action === originsOf(thing)[0]);
  return inputs.find((other) => lastWord(other) === lastWord(thing)) ?? inputs.find((other) => originsOf(other).length) ?? inputs[0];
}

const later = (thing, all) => all.find((other) => originsOf(other).includes(verbOf(thing).dataset.action));

export function tellStory(entity, goTo) {
  const all = [...document.querySelectorAll("#result .step .action .thing")];
  const chosen = all.find((thing) => thing.dataset.entity === entity);
  if (!chosen) return;
  const chain = [chosen];
  for (let thing = chosen; (thing = earlier(thing, all)); ) chain.unshift(thing);
  for (let thing = chosen; (thing = later(thing, all)); ) chain.push(thing);
  const rows = chain.map((thing) => {
    const step = thing.closest(".step");
    const words = `Step ${step.id.replace("step-", "")}: ${verbOf(thing).textContent} ${nameOf(thing)}`;
    const button = element("button", { onclick: () => goTo(step, thing.dataset.entity) }, words);
    return element("li", { ariaCurrent: thing === chosen ? "step" : null }, button);
  });
  const close = element("button", { onclick: forgetStory, ariaLabel: "Close the story" }, "Close");
  const title = element("div", { className: "row" }, element("h2", {}, `The story of “${nameOf(chosen)}”`), close);
  forgetStory();
  $("#now").before(element("section", { id: "story", className: "card" }, title, element("ol", {}, ...rows)));
}

export const forgetStory = () => $("#story")?.remove();
