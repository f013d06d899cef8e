import { $, call, element, guarded } from "./common.js";

const chosen = new Map();
let listed = "";

function choose(files) {
  for (const file of files) chosen.set(file.name, file);
  const chips = [...chosen.keys()].map((name) => {
    const onclick = () => chosen.delete(name) && choose([]);
    return element("li", {}, name, element("button", { type: "button", ariaLabel: `Remove ${name}`, onclick }, "×"));
  });
  $("#chosen").replaceChildren(...chips);
}

// fetch cannot say how much has been sent.
function upload(form) {
  return new Promise((resolve, reject) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    request.upload.onprogress = ({ loaded, total }) => Object.assign($("#sent"), { hidden: false, max: total, value: loaded });
    request.onload = () => (request.status === 202 ? resolve(request.response) : reject(new Error(request.response?.error ?? request.statusText)));
    request.onerror = () => reject(new Error("The upload broke off. Is the server still running?"));
    request.open("POST", "/api/jobs");
    request.send(form);
  });
}

async function submit(event) {
  event.preventDefault();
  const [form, button] = [new FormData(event.target), $("button.primary")];
  if (!$("#paste").open) form.delete("text"); // only what is in sight is sent
  for (const file of chosen.values()) form.append("files", file);
  button.disabled = true;
  try {
    const job = await upload(form);
    event.target.reset(); // Back may show this very page again
    chosen.clear();
    choose([]);
    location.href = `/jobs/${job.id}`;
  } finally {
    button.disabled = false;
    $("#sent").hidden = true;
  }
}

async function listJobs() {
  const jobs = await call("GET", "/api/jobs");
  const summary = JSON.stringify(jobs.map(({ id, name, state }) => [id, name, state]));
  if (summary === listed) return; // a new list would take the focus away
  listed = summary;
  const rows = jobs.map((job) => {
    const onclick = guarded(async () => {
      if (confirm(`Delete “${job.name}”, with its corrections?`)) await call("DELETE", `/api/jobs/${job.id}`).then(listJobs);
    });
    const button = element("button", { onclick, ariaLabel: `Delete ${job.name}` }, "Delete");
    const when = new Date(1000 * job.created).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    const link = element("a", { href: `/jobs/${job.id}` }, job.name);
    return element("li", {}, element("div", {}, link, element("p", { className: "aside" }, `${job.state} · ${when}`)), button);
  });
  $("#jobs").replaceChildren(...rows);
  $("#earlier").hidden = !rows.length;
}

$("#files").addEventListener("change", ({ target }) => {
  choose(target.files);
  target.value = "";
});
for (const name of ["dragover", "dragleave", "drop"]) {
  addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", name === "dragover");
    if (name === "drop") choose(event.dataTransfer.files);
  });
}
$("#upload").addEventListener("submit", guarded(submit));
addEventListener("pageshow", guarded(listJobs));
// A failure is passed over: the next try may work, and its message would replace that of an upload.
setInterval(() => document.hidden || listJobs().catch(() => {}), 2000);
