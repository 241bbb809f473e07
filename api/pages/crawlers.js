"use strict";
const BUSY_MS = 1500, IDLE_MS = 4000, TIMEOUT_MS = 15000, TOAST_MS = 4000;
const byId = (id) => document.getElementById(id);
let timer, toastTimer, newest = 0;

// The page's own address may hold the login, which fetch refuses, so the URL is absolute.
async function ask(path, options = {}) {
  const reply = await fetch(location.origin + path, { ...options, signal: AbortSignal.timeout(TIMEOUT_MS) })
    .catch(() => { throw new Error("The server is not answering."); });
  if (reply.ok) return reply;
  const problem = await reply.json().catch(() => ({}));
  throw new Error(problem.detail || `The server answered ${reply.status}.`);
}

function show(fresh) {
  const selection = getSelection();
  for (const region of document.querySelectorAll("[data-live]")) {
    const next = fresh.getElementById(region.id);
    const isBeingCopied = !selection.isCollapsed && region.id === "sources" && region.contains(selection.anchorNode);
    if (isBeingCopied || region.isEqualNode(next)) continue;
    const focused = [...region.querySelectorAll("a")].indexOf(document.activeElement);
    region.replaceWith(next);
    next.querySelectorAll("a")[focused]?.focus({ preventScroll: true });
  }
  byId("run").disabled = byId("crawl").dataset.state !== "idle";
}

async function refresh() {
  clearTimeout(timer);
  const attempt = ++newest;
  let trouble = "";
  try {
    const html = await (await ask(location.pathname + location.search)).text();
    if (attempt === newest) show(new DOMParser().parseFromString(html, "text/html"));
  } catch (error) {
    trouble = `${error.message} What is shown may be out of date.`;
  }
  if (attempt !== newest) return;
  Object.assign(byId("trouble"), { textContent: trouble, hidden: !trouble });
  if (!document.hidden) timer = setTimeout(refresh, byId("run").disabled ? BUSY_MS : IDLE_MS);
}

function say(text) {
  clearTimeout(toastTimer);
  byId("toast").textContent = text;
  toastTimer = setTimeout(() => { byId("toast").textContent = ""; }, TOAST_MS);
}

function describe(result) {
  if ("reset" in result) return `Sources reset: ${result.reset}.`;
  return result.started ? "The crawl is requested." : "A crawl is under way already.";
}

document.addEventListener("submit", async (event) => {
  event.preventDefault();
  const headers = { Accept: "application/json", "X-Page-Token": document.querySelector("[name=page-token]").content };
  try {
    say(describe(await (await ask(event.target.getAttribute("action"), { method: "POST", headers })).json()));
  } catch (error) {
    say(error.message);
  }
  refresh();
});
document.addEventListener("visibilitychange", () => document.hidden || refresh());
timer = setTimeout(refresh, BUSY_MS);
