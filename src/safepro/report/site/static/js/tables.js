// Shows one table at the page's full width, with the list of all tables below it.
"use strict";

async function tablesView(run, { item }) {
  const name = item || run.tables[0].name;
  const table = await load(`tables/${name}`);
  const choose = (event) => (location.hash = addressOf("tables", event.target.value));
  const options = run.tables.map((one) =>
    el("option", { value: one.name, selected: one.name === name }, one.title),
  );
  const content = el(
    "div",
    el(
      "div.table-heading",
      el("h1", table.title),
      el("select", { id: "table", "aria-label": "Table", onchange: choose }, options),
    ),
    el("div.scroller", { tabindex: 0, role: "region", "aria-label": table.title }, grid(table)),
    table.note && el("p.small.note", withCode(table.note)),
    el(
      "p.small",
      "A cell leads to what it counts. The same figures are in ",
      el("code", `tables/${name}.csv`),
      ".",
    ),
    el("nav.table-menu", { "aria-label": "Tables" }, el("h2", "All tables"), tableLinks(run, name)),
    run.omitted.length &&
      el("details.omitted", el("summary", "Tables that this run lacks"), bullets(run.omitted)),
  );
  return { title: table.title, content };
}

function tableLinks(run, current) {
  const link = ({ name, title }) =>
    el("a", { href: addressOf("tables", name), "aria-current": name === current && "page" }, title);
  return el(
    "ul.links",
    run.tables.map((table) => el("li", link(table))),
  );
}

function grid({ head, numeric, names, has_main, rows }) {
  const figures = [...head.keys()].slice(names.length);
  const kind = (column) => (numeric[column] ? ".number" : "") + (has_main && column === figures[0] ? ".main" : "");
  const cell = ([text, interval, href], column) =>
    el(
      `td${kind(column)}`,
      text && el(href ? "a" : "span", { href }, text, interval && el("small", ` ${interval}`)),
    );
  const headers = [
    names.length && el("th.row-name", { scope: "col" }, rowName(names, (column) => head[column])),
    figures.map((column) => el(`th${kind(column)}`, { scope: "col" }, head[column])),
  ];
  const row = (cells) => {
    const name = (column) => cells[column][0] && linked(cells[column][2], names[column].prefix, cells[column][0]);
    return el(
      "tr",
      names.length && el("th.row-name", { scope: "row" }, rowName(names, name)),
      figures.map((column) => cell(cells[column], column)),
    );
  };
  const roomy = { style: { minWidth: `min(100%, ${12 + 7 * figures.length}rem)` } };
  return el("table.grid", roomy, el("thead", el("tr", headers)), el("tbody", rows.map(row)));
}

// All the names of a row share one cell, so that it can be pinned and still leave a phone room for figures.
function rowName(names, contentOf) {
  const line = (minor) =>
    [...names.keys()]
      .filter((column) => names[column].minor === minor)
      .map(contentOf)
      .filter(Boolean)
      .map((content, index) => [index && " · ", content]);
  const [major, minor] = [line(false), line(true)];
  return el("div", major.length ? [major, minor.length && el("small", minor)] : minor);
}
