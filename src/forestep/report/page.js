// Pointing at a thing, or tabbing to it, lights its words, its box, its arrow and the action that it came from.
const canvas = document.querySelector(".canvas");

function light(event) {
  for (const element of document.querySelectorAll(".lit")) element.classList.remove("lit");
  const thing = event.target.closest(".thing");
  if (!thing) return;
  const origins = thing.dataset.origins.split(" ").filter(Boolean);
  const selectors = [`[data-entity~="${thing.dataset.entity}"]`, ...origins.map((id) => `[data-action="${id}"]`)];
  for (const element of document.querySelectorAll(selectors.join())) element.classList.add("lit");
  if (canvas && !canvas.contains(thing)) reveal(canvas.querySelector(".node.lit"));
}

// Scrolls the graph alone: scrollIntoView would also move the page from under the pointer.
function reveal(node) {
  if (!node) return;
  const [inner, outer] = [node.getBoundingClientRect(), canvas.getBoundingClientRect()];
  if (inner.top < outer.top || inner.bottom + 80 > Math.min(outer.bottom, innerHeight)) {
    canvas.scrollBy({ top: inner.top - outer.top - outer.height / 3, behavior: "smooth" });
  }
}

document.addEventListener("mouseover", light);
document.addEventListener("focusin", light);
