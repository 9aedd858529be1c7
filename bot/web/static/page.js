"use strict";

// A browser takes seconds to lay out more than this in a text box, so such a paste is sent at once.
const LARGE_PASTE = 200_000;

const byId = (id) => document.getElementById(id);
const form = byId("ask");
const box = byId("text");
const result = byId("result");
let running = new AbortController();

function showForm({ fault = "", progress = "" } = {}) {
  form.hidden = false;
  form.classList.toggle("busy", progress !== "");
  result.hidden = byId("again").hidden = true;
  result.replaceChildren();
  byId("fault").textContent = fault;
  byId("progress").textContent = progress;
  box.focus();
}

function showAnswer(html, log, name) {
  result.innerHTML = html; // escaped by the server's templates
  if (name) byId("source").textContent = name;
  result.style.setProperty("--digits", result.querySelector(".lines > :last-child").dataset.line.length);
  if (log !== box.value || result.querySelector(".secret")) box.value = "";
  byId("edit").hidden = box.value === "";
  form.hidden = true;
  result.hidden = byId("again").hidden = false;
  result.querySelector("h1").focus({ preventScroll: true });
  window.scrollTo(0, 0);
  scrollToCause();
}

function scrollToCause() {
  const lines = result.querySelector(".lines");
  const message = lines.querySelector("mark:last-of-type");
  lines.scrollTop = message
    ? message.offsetTop + message.offsetHeight - lines.clientHeight * 0.75
    : lines.scrollHeight;
}

// `log` is text or a file. A file goes as it is, so that the server reads its encoding as `kb search` does.
async function search(log, name) {
  running.abort();
  const { signal } = (running = new AbortController());
  const body = new Blob([log]);
  if (body.size > Number(form.dataset.maxBytes)) return showForm({ fault: form.dataset.tooLarge });
  showForm({ progress: `Reading ${name ?? "the log"}…` });
  try {
    const response = await fetch("answer", { method: "POST", body, signal });
    if (response.ok) showAnswer(await response.text(), log, name);
    else showForm({ fault: await faultOf(response) });
  } catch {
    if (signal.aborted) return;
    const what = log instanceof File ? "The file cannot be read, or the server" : "The server";
    showForm({ fault: `${what} did not answer. Is kb serve still running?` });
  }
}

async function faultOf(response) {
  const fault = await response.json().catch(() => ({})); // a proxy's refusal is not JSON
  return fault.error ?? `The server answered with status ${response.status}.`;
}

function searchInBox(text, name) {
  box.value = text;
  search(box.value, name);
}

function searchFiles(files) {
  if (files.length === 1) search(files[0], files[0].name);
  else showForm({ fault: "Drop one file at a time." });
}

async function copyFix(button) {
  const fix = button.closest(".fix");
  const source = fix.querySelector("pre") ?? fix.querySelector(".summary");
  const label = (button.dataset.label ??= button.textContent);
  try {
    await navigator.clipboard.writeText(source.textContent);
    button.textContent = "Copied";
  } catch {
    // Plain HTTP from another machine has no clipboard API.
    getSelection().selectAllChildren(source);
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  }
  setTimeout(() => (button.textContent = label), 2000);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  search(box.value);
});
form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  form.requestSubmit();
});

byId("choose").addEventListener("click", () => byId("file").click());
byId("file").addEventListener("change", ({ target }) => {
  if (target.files.length) searchFiles(target.files);
  target.value = ""; // or choosing the same file again would do nothing
});
byId("example").addEventListener("click", async () => {
  try {
    searchInBox(await (await fetch("example")).text(), "Example log");
  } catch {
    showForm({ fault: "The server did not answer. Is kb serve still running?" });
  }
});
byId("edit").addEventListener("click", () => showForm());
byId("new").addEventListener("click", () => {
  box.value = "";
  showForm();
});

result.addEventListener("click", ({ target }) => {
  if (target.matches("[data-copy]")) copyFix(target);
  if (target.matches("[data-reveal]")) {
    result.querySelector(".lines").focus();
    scrollToCause();
  }
});

document.addEventListener("paste", (event) => {
  const { files } = event.clipboardData;
  const text = event.clipboardData.getData("text/plain");
  if (files.length) searchFiles(files);
  else if (text.length > LARGE_PASTE) search(text);
  else if (text && event.target !== box) searchInBox(text);
  else return;
  event.preventDefault();
});

document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});
document.addEventListener("dragleave", () => document.body.classList.remove("dropping"));
document.addEventListener("drop", (event) => {
  document.body.classList.remove("dropping");
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  searchFiles(event.dataTransfer.files);
});
