// A service worker. A dish's page stores itself, and this gives it back where the network does not.
const LONGEST_WAIT = 4000;

async function answer(request) {
  const [stored, fresh] = [await caches.match(request, { ignoreVary: true }), fetch(request)];
  if (!stored) return fresh;
  const late = new Promise((resolve) => setTimeout(resolve, LONGEST_WAIT, stored));
  return Promise.race([fresh.then((response) => (response.status >= 500 ? stored : response), () => stored), late]);
}

addEventListener("install", () => skipWaiting());
addEventListener("fetch", (event) => {
  if (event.request.method === "GET" && /^\/(dishes|static|shared)\/(?!.*\.mp4)/.test(new URL(event.request.url).pathname)) {
    event.respondWith(answer(event.request));
  }
});
