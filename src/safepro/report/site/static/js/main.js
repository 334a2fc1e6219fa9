// Shows the view that the address names, and keeps the reader's place for the back button.
"use strict";

const main = document.querySelector("main");
const places = new Map(); // keyed by history entry
let shownEntry = null;
let latestRequest = 0;

async function viewOf(address) {
  const run = await load("run");
  if (address.view === "overview") return overview(run);
  if (address.view === "tables") return tablesView(run, address);
  if (address.view === "label") return labelView(run, address);
  if (!run.lists.includes(address.view)) throw new Error("The report has no such page.");
  return address.item ? itemView(run, address) : listView(run, address);
}

function problemView(error) {
  const content = [
    el("h1", "This page cannot be shown"),
    el("p", error.message),
    el("a", { href: "#" }, "Overview"),
  ];
  return { title: "Not found", content: el("div.prose", { role: "alert" }, content) };
}

async function show() {
  const request = ++latestRequest;
  const address = currentAddress();
  const left = { scroll: scrollY, focus: focusSelector() };
  const isFirst = shownEntry === null;
  if (!main.inert) places.set(shownEntry, left);
  main.inert = true; // so that no key acts on the view that is going away
  const view = await viewOf(address).catch(problemView);
  if (request !== latestRequest) return;

  main.replaceChildren(view.content);
  main.inert = false;
  document.title = `${view.title} · ${document.querySelector(".brand bdi").textContent}`;
  for (const link of document.querySelectorAll(".masthead nav a")) {
    link.ariaCurrent = link.dataset.views.split(" ").includes(address.view) ? "page" : null;
  }
  if (!history.state) history.replaceState(`${performance.timeOrigin}-${request}`, "");
  shownEntry = history.state;
  const place = places.get(shownEntry) ?? { scroll: 0, focus: left.focus?.startsWith("#") && left.focus };
  if (!isFirst) ((place.focus && main.querySelector(place.focus)) || main).focus({ preventScroll: true });
  scrollTo(0, place.scroll);
}

function focusSelector() {
  const { id, hash } = document.activeElement;
  return id ? `#${CSS.escape(id)}` : hash && `a[href="${CSS.escape(hash)}"]`;
}

function pressShortcut(event) {
  const isTyping = event.target.matches("input:not([type=checkbox]), select");
  if (isTyping || main.inert || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const control = main.querySelector(`[aria-keyshortcuts~="${CSS.escape(event.key)}" i]`);
  if (!control) return;
  event.preventDefault();
  if (control.matches("input")) control.focus();
  else control.click();
}

history.scrollRestoration = "manual";
addEventListener("hashchange", show);
addEventListener("keydown", pressShortcut);
show();
