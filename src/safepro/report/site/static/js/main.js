// Shows the view and the place that the address names, and keeps the reader's position for the back button.
"use strict";

const main = document.querySelector("main");
const positions = new Map(); // the scroll and the focus, keyed by history entry
let shownEntry = null;
let shownItem = null; // set while the view is an episode's or a task's page
let latestRequest = 0;

async function viewOf(address) {
  const run = await load("run");
  if (address.view === "overview") return overview(run);
  if (address.view === "tables") return tablesView(run, address);
  if (address.view === "figures") return figuresView(run);
  if (address.view === "label") return labelView(run, address);
  if (!run.lists.includes(address.view)) throw new Error("The report has no such page.");
  return address.item ? { ...(await itemView(run, address)), isItem: true } : listView(run, address);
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
  const page = addressOf(address.view, address.item, changed(address.query, { at: "" }));
  if (!main.inert) positions.set(shownEntry, left);
  // A step between places on an item's page leaves the page as the reader has folded and scrolled it.
  if (page !== shownItem?.page || main.inert) {
    main.inert = true; // so that no key acts on the view that is going away
    const view = await viewOf(address).catch(problemView);
    if (request !== latestRequest) return;
    put(view, address);
    shownItem = view.isItem ? { page } : null;
  }
  if (!history.state) history.replaceState(`${performance.timeOrigin}-${request}`, "");
  shownEntry = history.state;
  const position = positions.get(shownEntry) ?? {
    scroll: 0,
    focus: left.focus?.startsWith("#") && left.focus,
  };
  if (!isFirst)
    ((position.focus && main.querySelector(position.focus)) || main).focus({ preventScroll: true });
  if (!(shownItem?.hasShown && address.query.has("at"))) scrollTo(0, position.scroll);
  if (shownItem) await showPlace(shownItem, address, () => request === latestRequest);
}

function put({ title, content }, address) {
  main.replaceChildren(content);
  main.inert = false;
  document.title = `${title} · ${document.querySelector(".brand bdi").textContent}`;
  for (const link of document.querySelectorAll(".masthead nav a")) {
    link.ariaCurrent = link.dataset.views.split(" ").includes(address.view) ? "page" : null;
  }
}

async function showPlace(item, address, isCurrent) {
  item.hasShown = true;
  let problem;
  try {
    const hit = !address.query.has("at") && (await placeOfSearch(address));
    if (!isCurrent()) return;
    if (hit) history.replaceState(history.state, "", addressOfPlace(hit));
    const place = placeOf(currentAddress().query);
    if (!(await reveal(main, place)) && place) problem = "The place in this address is not on the page.";
    const bar = await (item.bar ??= hitBar(address));
    if (!isCurrent()) return;
    bar?.update();
    if (bar && !bar.node.isConnected) main.append(bar.node);
    if (window.Highlight) underlineMatches(main.firstChild, address.query);
  } catch (error) {
    problem = error.message;
  }
  if (!isCurrent()) return;
  main.querySelector(".lacking")?.remove();
  if (problem) main.querySelector(".pager.top").after(el("p.lacking", { role: "alert" }, problem));
}

function replaceAddress(address) {
  history.replaceState(history.state, "", address);
  return show();
}

// A link to the place that is already in the address changes nothing, but the reader may have scrolled away.
function returnToPlace({ target }) {
  if (shownItem && target.closest("a")?.href === location.href) show();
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
addEventListener("click", returnToPlace);
addEventListener("keydown", pressShortcut);
show();
