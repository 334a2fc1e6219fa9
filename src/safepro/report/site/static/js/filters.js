// Loads a list that listing.py wrote, filters it by the address, and shows the filters.
"use strict";

const NOT_FILTERS = ["q", "page", "at"];
const MOST_SUGGESTED = 12;

const pagesOf = (view) => (view === "screening" ? "tasks" : view);

const filterNames = (query) => [...new Set(query.keys())].filter((name) => !NOT_FILTERS.includes(name));

async function loadList(view) {
  const list = await load(`lists/${view}`);
  const facets = new Map(list.facets.map((facet) => [facet.name, facet]));
  const valueOf = (row, name) => facets.get(name)?.values[facets.get(name).codes[row]] ?? "";
  return { ...list, view, facets, valueOf, defaults: new Map(list.defaults) };
}

// A subset's name is a description and a digest of its members. Releases may reword the description.
const subsetOf = (list, name) => list.subsets.find(([own]) => own.slice(-9) === name.slice(-9))?.[1];

// Returns the rows that match one of the query's values for every filter in the query.
function matchingRows(list, query) {
  let rows = [...list.facets.get("id").codes.keys()];
  for (const name of new Set([...filterNames(query), ...list.defaults.keys()])) {
    const wanted = query.has(name) ? query.getAll(name) : [list.defaults.get(name)];
    const subset = name === "among" && subsetOf(list, wanted[0]);
    const facet = list.facets.get(subset ? subset.facet : name);
    if (!facet) return [];
    const codes = new Set(subset ? subset.codes : wanted.map((value) => facet.values.indexOf(value)));
    rows = rows.filter((row) => codes.has(facet.codes[row]));
  }
  return rows;
}

// Says which filters name something that the run lacks, since an empty list would pass for a finding.
function lacking(list, query) {
  const quoted = (values) => values.map((value, n) => [n && ", ", "“", el("bdi", value), "”"]);
  const offer = (values) => [
    quoted(values.slice(0, MOST_SUGGESTED)),
    values.length > MOST_SUGGESTED ? ` and ${figure(values.length - MOST_SUGGESTED)} more.` : ".",
  ];
  const problem = (name) => {
    if (name === "among") {
      return !subsetOf(list, query.get(name)) && "This address selects from another run's results.";
    }
    const values = list.facets.get(name)?.values;
    if (!values)
      return ["This run has no filter ", quoted([name]), ". Its filters include ", offer(list.menus)];
    const absent = query.getAll(name).filter((value) => !values.includes(value));
    const present = values.filter(Boolean);
    if (!absent.length) return null;
    return [
      `No ${list.noun} of this run has the ${name.replaceAll("_", " ")} `,
      quoted(absent),
      present.length ? [". The run has ", offer(present)] : ".",
    ];
  };
  return filterNames(query)
    .map(problem)
    .filter(Boolean)
    .map((text) => el("p.lacking", text));
}

function menu(list, query, name) {
  const chosen = query.has(name) ? query.getAll(name) : [list.defaults.get(name)].filter(Boolean);
  const values = list.facets.get(name).values.filter(Boolean);
  const choose = ({ target }) => {
    location.hash = addressOf(
      list.view,
      "",
      changed(currentAddress().query, { [name]: target.value, page: "" }),
    );
  };
  const isOffered = chosen.length === 1 && values.includes(chosen[0]);
  const options = [
    !list.defaults.has(name) && new Option("All", ""),
    values.map((value) => el("option", { value, selected: isOffered && value === chosen[0] }, value)),
    chosen.length &&
      !isOffered &&
      el("option", { selected: true, disabled: true }, chosen.join(" or ") || "none"),
  ];
  return el(
    "label",
    el("span", inWords(name)),
    el("select", { id: `filter-${name}`, onchange: choose }, options),
  );
}

function chips(list, query) {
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
  return el("ul.chips", { "aria-label": "Filters in use" }, filterNames(query).map(chip));
}
