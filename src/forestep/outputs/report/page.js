// Pointing at a thing, or tabbing to it, lights its words, its box, its arrow and the action that it came from.
function light(event) {
  for (const element of document.querySelectorAll(".lit")) element.classList.remove("lit");
  const thing = event.target.closest(".thing");
  if (!thing) return;
  const origins = thing.dataset.origins.split(" ").filter(Boolean);
  const selectors = [`[data-entity~="${thing.dataset.entity}"]`, ...origins.map((id) => `[data-action="${id}"]`)];
  for (const element of document.querySelectorAll(selectors.join())) element.classList.add("lit");
  const canvas = document.querySelector(".canvas");
  if (canvas && !canvas.contains(thing)) reveal(canvas, canvas.querySelector(".node.lit"));
}

// Scrolls the graph alone: scrollIntoView would also move the page from under the pointer.
function reveal(canvas, node) {
  if (!node) return;
  const [inner, outer] = [node.getBoundingClientRect(), canvas.getBoundingClientRect()];
  if (inner.top < outer.top || inner.bottom + 80 > Math.min(outer.bottom, innerHeight)) {
    canvas.scrollBy({ top: inner.top - outer.top - outer.height / 3, behavior: "smooth" });
  }
}

// Choosing a thing goes to the step that made it. A page with a video cancels "jump", and goes there its own way.
function jump(event) {
  const origin = event.target.closest(".thing")?.dataset.origins.split(" ")[0];
  const step = origin && document.querySelector(`.step [data-action="${origin}"]`)?.closest(".step");
  if (step && step.dispatchEvent(new Event("jump", { bubbles: true, cancelable: true }))) location.hash = step.id;
}

// A time beside some evidence plays the video from there. A page with a player of its own cancels "seek".
function seekMoment(event) {
  const [link, viewer] = [event.target.closest("[data-seek]"), document.querySelector("#viewer")];
  if (event.target.matches("#viewer button")) {
    viewer.querySelector("video").pause();
    viewer.hidden = true;
  }
  if (!link) return;
  if (!link.dispatchEvent(new Event("seek", { bubbles: true, cancelable: true }))) return event.preventDefault();
  if (!viewer) return;
  event.preventDefault();
  const [video, notice] = viewer.children;
  video.onerror = () => ([video.hidden, notice.hidden] = [true, false]);
  [viewer.hidden, video.currentTime] = [false, Number(link.dataset.seek)];
  video.play().catch(() => {}); // onerror says why
}

document.addEventListener("click", seekMoment);
document.addEventListener("click", jump);
document.addEventListener("keydown", (event) => event.key === "Enter" && jump(event));
document.addEventListener("mouseover", light);
document.addEventListener("focusin", light);
