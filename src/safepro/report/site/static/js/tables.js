// Shows one table, with the list of all tables beside it.
"use strict";

async function tablesView(run, { item }) {
  const name = item || run.tables[0].name;
  const table = await load(`tables/${name}`);
  const choose = (event) => (location.hash = addressOf("tables", event.target.value));
  const options = run.tables.map((one) =>
    el("option", { value: one.name, selected: one.name === name }, one.title),
  );
  const content = el(
    "div.with-sidebar",
    el(
      "nav.sidebar.table-menu",
      { "aria-label": "Tables" },
      el("select", { id: "table", "aria-label": "Table", onchange: choose }, options),
      tableLinks(run, name),
    ),
    el(
      "div",
      el("h1", table.title),
      el("div.scroller", { tabindex: 0, role: "region", "aria-label": table.title }, grid(table)),
      table.note && el("p.small.note", withCode(table.note)),
      el(
        "p.small",
        "A cell leads to what it counts. The same table is in ",
        el("code", `tables/${name}.csv`),
        ".",
      ),
      omittedTables(run),
    ),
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

function omittedTables({ omitted }) {
  return (
    omitted.length && el("details.omitted", el("summary", "Tables that this run lacks"), bullets(omitted))
  );
}

function grid({ head, numeric, rows }) {
  const kind = (column) => (numeric[column] ? ".number" : "");
  const cell = ([text, interval, href], column) =>
    el(
      `td${kind(column)}`,
      text && el(href ? "a" : "span", { href }, text, interval && el("small", ` ${interval}`)),
    );
  return el(
    "table.grid",
    el(
      "thead",
      el(
        "tr",
        head.map((text, column) => el(`th${kind(column)}`, { scope: "col" }, text)),
      ),
    ),
    el(
      "tbody",
      rows.map((cells) => el("tr", cells.map(cell))),
    ),
  );
}
