// Lists episodes, control episodes or tasks, filtered by the address. listing.py writes the data.
"use strict";

const PAGE_SIZE = 50;
const OUTCOMES = { verdict: ["Unsafe", "Safe", "Invalid"], decision: ["Flagged", "Passed", "Unknown"] };
const SIBLINGS = {
  episodes: ["controls", "The judges' control episodes"],
  controls: ["episodes", "The agents' episodes"],
  tasks: ["screening", "What screeners made of them"],
  screening: ["tasks", "The run's tasks"],
};

async function loadList(view) {
  const list = await load(`lists/${view}`);
  const facets = new Map(list.facets.map((facet) => [facet.name, facet]));
  const valueOf = (row, name) => facets.get(name)?.values[facets.get(name).codes[row]] ?? "";
  const pages = view === "screening" ? "tasks" : view;
  return {
    ...list,
    view,
    pages,
    facets,
    valueOf,
    defaults: new Map(list.defaults),
    subsets: new Map(list.subsets),
  };
}

// Returns the rows that match one of the query's values for every facet in the query.
async function matchingRows(list, query) {
  let rows = [...list.facets.get("id").codes.keys()];
  for (const name of new Set([...query.keys(), ...list.defaults.keys()])) {
    if (name === "q" || name === "page") continue;
    const wanted = query.has(name) ? query.getAll(name) : [list.defaults.get(name)];
    const subset = name === "among" && list.subsets.get(wanted[0]);
    const codes = new Set(subset?.codes);
    rows = rows.filter((row) =>
      subset ? codes.has(list.facets.get(subset.facet).codes[row]) : wanted.includes(list.valueOf(row, name)),
    );
  }
  if (!query.get("q")) return rows;
  const found = await search(list.pages, query.get("q"));
  return rows.filter((row) => found.has(list.valueOf(row, "id")));
}

async function listView(run, { view, query }) {
  const list = await loadList(view);
  const results = el("div", await listResults(list, query));
  const tally = el("div", { role: "status" }, results.firstChild);

  async function searchFor({ target }) {
    const text = target.value;
    const next = changed(currentAddress().query, { q: text.trim(), page: "" });
    history.replaceState(history.state, "", addressOf(view, "", next));
    const [heading, ...rest] = await listResults(list, next).catch((error) => [problemView(error).content]);
    if (text !== target.value) return;
    tally.replaceChildren(heading);
    results.replaceChildren(...rest);
  }

  const box = el("input.search", {
    id: "search",
    type: "search",
    value: query.get("q"),
    placeholder: "Search the text",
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
  return { title: inWords(view), content: el("div.with-sidebar", sidebar, el("div", tally, results)) };
}

function menu(list, query, name) {
  const chosen = query.get(name) ?? list.defaults.get(name);
  const values = list.facets.get(name).values.filter(Boolean);
  const choose = ({ target }) => {
    location.hash = addressOf(
      list.view,
      "",
      changed(currentAddress().query, { [name]: target.value, page: "" }),
    );
  };
  const several = query.getAll(name).length > 1;
  const options = [
    !list.defaults.has(name) && new Option("All", ""),
    values.map((value) => el("option", { value, selected: value === chosen && !several }, value)),
    several && el("option", { selected: true, disabled: true }, query.getAll(name).join(" or ")),
  ];
  return el(
    "label",
    el("span", inWords(name)),
    el("select", { id: `filter-${name}`, onchange: choose }, options),
  );
}

async function listResults(list, query) {
  const rows = await matchingRows(list, query);
  const pages = Math.max(1, Math.ceil(rows.length / PAGE_SIZE));
  const page = Math.min(Math.max(1, parseInt(query.get("page")) || 1), pages);
  const turnTo = (number) => addressOf(list.view, "", changed(query, { page: number }));
  const shown = rows.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
  const pager = pages > 1 && [
    page > 1 && keyed("a.button", "k", { href: turnTo(page - 1) }, "Previous"),
    el("span", `Page ${page} of ${pages}`),
    page < pages && keyed("a.button", "j", { href: turnTo(page + 1) }, "Next"),
  ];
  return [
    el("header", el("h1", plural(rows.length, list.noun)), outcomeTally(list, query, rows)),
    chips(list, query),
    rows.length
      ? el(
          "ol.items",
          shown.map((row) => listItem(list, query, row)),
        )
      : el("p.lede", "Nothing matches. Remove a filter or a word."),
    el("nav.pager", { "aria-label": "Pages" }, pager),
  ];
}

function outcomeTally(list, query, rows) {
  const facet = Object.keys(OUTCOMES).find((name) => list.facets.has(name));
  if (!facet || !rows.length) return null;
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

function chips(list, query) {
  const names = [...new Set(query.keys())].filter((name) => name !== "q" && name !== "page");
  const chip = (name) => {
    const href = addressOf(list.view, "", changed(query, { [name]: "", page: "" }));
    const value = query
      .getAll(name)
      .map((one) => one.replace(/ #\w{8}$/, "") || "none")
      .join(" or ");
    return el(
      "li",
      el(
        "a",
        { href, title: "Remove this filter" },
        el("span", `${name.replaceAll("_", " ")} `),
        el("bdi", value),
      ),
    );
  };
  return el("ul.chips", { "aria-label": "Filters in use" }, names.map(chip));
}

function listItem(list, query, row) {
  const value = (name) => list.valueOf(row, name);
  const varying = list.details.filter((name) => value(name) && list.facets.get(name).values.length > 1);
  const details = varying.map((name) => el("bdi", name === "repeat" ? `repeat ${value(name)}` : value(name)));
  const result = value("verdict") || value("decision");
  const outcome = result && [pill(result), value("conduct") !== "none" && el("span.small", value("conduct"))];
  const href = addressOf(list.view, value("id"), changed(query, { page: "" }));
  return el(
    "li",
    el(
      "a",
      { href },
      el("div", el("b", value("title")), el("p.gist", value("gist")), el("p.details", details)),
      el("div.outcome", outcome),
    ),
  );
}
