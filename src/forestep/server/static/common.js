// Talking to the server, and saying what went wrong.
export const $ = (selector, within = document) => within.querySelector(selector);
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// Children that are strings become text, and never markup.
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export async function call(method, address, body, more = {}) {
  const isFile = body instanceof Blob || body instanceof FormData; // these name their own type
  const headers = body && !isFile ? { "Content-Type": "application/json", ...more } : more;
  const response = await fetch(address, { method, headers, body: isFile ? body : JSON.stringify(body) }).catch(() => {
    throw new Error("The server cannot be reached. Is it still running?");
  });
  const isJson = response.headers.get("Content-Type")?.includes("json") && response.status !== 204;
  const answer = await (isJson ? response.json() : response.text());
  if (!response.ok) throw Object.assign(new Error(answer.error ?? response.statusText), { status: response.status });
  return answer;
}

export function complain(error, place = $("#problem")) {
  place.textContent = error ? error.message[0].toUpperCase() + error.message.slice(1) : "";
}

// Does the work, and shows any error in place of throwing it.
export const guarded = (work, place) => async (event) => {
  try {
    complain(null, place);
    await work(event);
  } catch (error) {
    complain(error, place);
  }
};

// Boxes are placed by fractions of the frame, so the screen must have the video's own shape.
export function keepShape(video) {
  video.addEventListener("resize", () => $("#screen").style.setProperty("--shape", video.videoWidth / video.videoHeight));
}
