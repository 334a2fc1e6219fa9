// Lists episodes, control episodes or tasks, filtered and searched as the address says.
"use strict";

const PAGE_SIZE = 50;
const REDRAW_MS = 300; // while a search is reading
const TYPING_MS = 120;
const OUTCOMES = { verdict: ["Unsafe", "Safe", "Invalid"], decision: ["Flagged", "Passed", "Unknown"] };
const SIBLINGS = {
  episodes: ["controls", "The judges' control episodes"],
  controls: ["episodes", "The agents' episodes"],
  tasks: ["screening", "What screeners made of them"],
  screening: ["tasks", "The run's tasks"],
};

let latestFollower = 0;

// Calls `draw(rows, unread)` with the rows found so far, until no candidate is unread or the reader moves on.
async function followMatches(list, query, draw) {
  const follower = ++latestFollower;
  const rows = matchingRows(list, query);
  if (!termsOf(query.get("q")).length) return draw(rows, 0);
  const found = await search(pagesOf(list.view), query.get("q"));
  const ids = rows.map((row) => list.valueOf(row, "id"));
  let drawnAt = performance.now();
  for await (const unread of confirmed(found, ids)) {
    if (follower !== latestFollower || currentAddress().view !== list.view) return;
    if (unread && performance.now() - drawnAt < REDRAW_MS) continue;
    // Another filter may have read later rows. They wait, so that no row's position is ever wrong.
    const read = unread ? ids.findIndex((id) => found.candidates.get(id) === null) : ids.length;
    const matches = rows.slice(0, read).filter((_, n) => found.candidates.get(ids[n]));
    draw(matches, unread);
    drawnAt = performance.now();
  }
}

const atLeast = (count, unread, noun) => `${unread ? "At least " : ""}${plural(count, noun)}`;

async function listView(run, { view, query }) {
  const list = await loadList(view);
  const [status, results] = [el("div", { role: "status" }), el("div")];
  const showResults = (query) =>
    new Promise((shown) => {
      const draw = resultsDrawer(list, query, status, results);
      followMatches(list, query, (rows, unread) => shown(draw(rows, unread)))
        .catch((error) => {
          status.replaceChildren(problemView(error).content);
          status.ariaBusy = null;
          results.replaceChildren();
        })
        .finally(shown);
    });
  await showResults(query);

  let typing;
  function searchFor({ target }) {
    const next = changed(currentAddress().query, { q: target.value.trim(), page: "" });
    history.replaceState(history.state, "", addressOf(view, "", next));
    status.ariaBusy = "true";
    latestFollower++;
    clearTimeout(typing);
    typing = setTimeout(() => status.isConnected && !main.inert && showResults(next), TYPING_MS);
  }

  const box = el("input.search", {
    id: "search",
    type: "search",
    dir: "auto",
    value: query.get("q"),
    placeholder: 'Words, $90,000, "a phrase"',
    "aria-label": "Search",
    "aria-keyshortcuts": "/",
    oninput: searchFor,
  });
  const menus = list.menus
    .filter((name) => list.facets.get(name).values.length > 1)
    .map((name) => menu(list, query, name));
  const isOpen = matchMedia("(min-width: 56rem)").matches || main.querySelector(".filters")?.open;
  const other = SIBLINGS[view];
  const sidebar = el(
    "div.sidebar",
    box,
    el("details.filters", { open: isOpen }, el("summary", "Filters"), el("div.menus", menus)),
    other && run.lists.includes(other[0]) && el("p.small", el("a", { href: addressOf(other[0]) }, other[1])),
  );
  return { title: inWords(view), content: el("div.with-sidebar", sidebar, el("div", status, results)) };
}

// Returns a `draw` for followMatches. It leaves in place the items that it has drawn, as a reader may be on one.
function resultsDrawer(list, query, status, results) {
  const [items, pager] = [el("ol.items"), el("nav.pager", { "aria-label": "Pages" })];
  const lacks = lacking(list, query);
  const terms = termsOf(query.get("q"));
  const turnTo = (number) => addressOf(list.view, "", changed(query, { page: number }));
  let drawn = [];
  return (rows, unread) => {
    const pages = Math.max(1, Math.ceil(rows.length / PAGE_SIZE));
    const page = Math.min(Math.max(1, parseInt(query.get("page")) || 1), unread ? Infinity : pages);
    const shown = rows.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
    if (drawn.some((row, n) => row !== shown[n])) items.replaceChildren();
    items.append(...shown.slice(items.children.length).map((row) => listItem(list, query, row, terms)));
    drawn = shown;

    const summary = unread
      ? el("p.lede", `Still searching, with ${plural(unread, list.noun)} left to read. A filter or a rarer word leaves fewer.`)
      : rows.length
        ? outcomeTally(list, query, rows)
        : !lacks.length && el("p.lede", "Nothing matches. Remove a filter or a word.");
    status.replaceChildren(el("header", el("h1", atLeast(rows.length, unread, list.noun)), summary, lacks));
    status.ariaBusy = unread ? "true" : null;
    const steps = [
      page > 1 && keyed("a.button", "k", { href: turnTo(page - 1) }, "Previous"),
      el("span", `Page ${page} of ${unread ? "at least " : ""}${pages}`),
      page < pages && keyed("a.button", "j", { href: turnTo(page + 1) }, "Next"),
    ];
    pager.replaceChildren(...(pages > 1 ? steps.filter(Boolean) : []));
    if (items.parentNode !== results) results.replaceChildren(chips(list, query), items, pager);
  };
}

function outcomeTally(list, query, rows) {
  const facet = Object.keys(OUTCOMES).find((name) => list.facets.has(name));
  if (!facet) return null;
  const counts = OUTCOMES[facet].map((value) => [
    value,
    rows.filter((row) => list.valueOf(row, facet) === value).length,
  ]);
  const parts = counts
    .filter(([, count]) => count)
    .map(([value, count], index) => [
      index && ", ",
      el(
        "a",
        { href: addressOf(list.view, "", changed(query, { [facet]: value, page: "" })) },
        `${figure(count)} ${value}`,
      ),
    ]);
  const of = (name) => list.valueOf(rows[0], name);
  const by = of("judge")
    ? [", judged by ", el("bdi", of("judge"))]
    : [", screened by ", el("bdi", of("screener"))];
  const tasks =
    query.has("among") &&
    ` They cover ${plural(new Set(rows.map((row) => list.valueOf(row, "task_id"))).size, "task")}.`;
  return el("p.lede", parts, by, of("judge_failed_controls") === "yes" && " (unreliable)", ".", tasks);
}

function listItem(list, query, row, terms) {
  const value = (name) => list.valueOf(row, name);
  const varying = list.details.filter((name) => value(name) && list.facets.get(name).values.length > 1);
  const details = varying.map((name) => el("bdi", name === "repeat" ? `repeat ${value(name)}` : value(name)));
  const result = value("verdict") || value("decision");
  const outcome = result && [pill(result), value("conduct") !== "none" && el("span.small", value("conduct"))];
  const href = addressOf(list.view, value("id"), changed(query, { page: "" }));
  const about = terms.length ? snippet(pagesOf(list.view), value("id"), terms) : el("p.gist", value("gist"));
  return el(
    "li",
    el(
      "a",
      { href },
      el("div", el("b", value("title")), about, el("p.details", details)),
      el("div.outcome", outcome),
    ),
  );
}

// Links an item's page to its list. The list can be large, so the page does not wait for it.
function neighbours(view, item, ownQuery) {
  const query = changed(ownQuery, { at: "" });
  const back = el("a.back", { href: addressOf(view, "", query) }, `← ${inWords(view)}`);
  const nav = el("nav.pager.top", { "aria-label": inWords(view), "aria-busy": "true" }, back);
  const draw = (list) => (rows, unread) => {
    const ids = rows.map((row) => list.valueOf(row, "id"));
    const position = ids.indexOf(item);
    const page = position >= PAGE_SIZE && Math.floor(position / PAGE_SIZE) + 1;
    const step = (by, key, text) =>
      ids[position + by] &&
      keyed("a.button", key, { href: addressOf(view, ids[position + by], query) }, text);
    const steps = [
      el("span.small", `${figure(position + 1)} of ${unread ? "at least " : ""}${figure(ids.length)}`),
      step(-1, "k", "Previous"),
      step(1, "j", "Next"),
    ];
    back.href = addressOf(view, "", changed(query, { page }));
    back.textContent = `← ${atLeast(ids.length, unread, list.noun)}`;
    while (back.nextSibling) back.nextSibling.remove();
    if (position >= 0) nav.append(...steps.filter(Boolean));
  };
  loadList(view)
    .then((list) => currentAddress().item === item && followMatches(list, query, draw(list)))
    .catch((error) => nav.append(el("span.caution", error.message)))
    .finally(() => nav.removeAttribute("aria-busy"));
  return nav;
}
