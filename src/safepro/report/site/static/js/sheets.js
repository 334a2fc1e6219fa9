// Draws the sheets that cells.js reads, as grids with row numbers and column letters.
"use strict";

const FORMULA = /^(?:(.*?) \[(=.*?)]|(=.*?))(?: \[(not calculated.*|(?:calculated|stored result): .*)])?$/d;
const NUMBER = /^[-(]?[$€£¥]? ?[-(]?\d[\d,.]*(e[+-]\d+)? ?[%$€£¥]?\)?( \[stored: .*])?$/i;
const SIGNS = { added: "+", removed: "−" };
const CELLS_AT_FIRST = 2000;
const WIDEST_GAP = 8; // A longer run of empty columns is left out.

function sheetsView(doc, sheets) {
  const state = (sheet) => (sheet.hidden ? "hidden" : sheet.kind in SIGNS && sheet.kind);
  const isCited = (sheet) => doc.marks.some(([start, end]) => start < sheet.end && end > sheet.start);
  const tabs = sheets.map((sheet) => ({
    ...sheet,
    label: [
      el(isCited(sheet) ? "bdi.cited" : "bdi", sheet.name || "Other"),
      state(sheet) && el("small", state(sheet)),
    ],
    make: () => sheetView(doc, sheet),
  }));
  const holdsHit = ({ start, end }) => start < doc.hit.end && end > doc.hit.start;
  const first = [sheets.findIndex(isCited), sheets.findIndex((sheet) => !sheet.hidden), 0].find((at) => at >= 0);
  const { bar, node, draw } = tabbed(doc, tabs, { holdsHit, first, "aria-label": "Sheets" });
  return { node: el("div.workbook", sheets.some((sheet) => sheet.name) && bar, node), draw };
}

function sheetView(doc, sheet) {
  const { rows } = sheet;
  const width = Math.max(1, ...rows.slice(0, 20).map((row) => cellsOf(doc.text, row).size));
  const first = Math.min(Math.ceil(CELLS_AT_FIRST / width), 100);
  const shown = excerpts(doc, rows, { first, around: 3, step: 5 * first });
  const notes = excerpts(doc, sheet.notes, { first: 30, around: 1, step: 200 });
  const box = el("div.cells", { tabindex: 0, role: "region", "aria-label": `Sheet ${sheet.name}` });
  const beneath = el("div.notes");
  const note = ({ gap, buttons, kind, start, end }) =>
    gap ? el("p.elision", plural(gap, "more line"), buttons) : el(`p.${kind}`, highlighted(doc, start, end));
  const draw = () => {
    const { scrollTop, scrollLeft } = box;
    box.replaceChildren(rows.length ? gridOf(doc, sheet, shown.parts(draw)) : el("p.small", "No cells to show."));
    box.scrollTo(scrollLeft, scrollTop);
    beneath.replaceChildren(...notes.parts(draw).map(note));
  };
  const goToRow = ({ target: { valueAsNumber: number } }) => {
    if (Number.isNaN(number)) return;
    const row = rows.find((one) => one.number >= number) ?? rows.findLast((one) => one.number);
    shown.add(rows.indexOf(row) - 3, rows.indexOf(row) + first);
    draw();
    box.scrollTop = box.querySelector(`[data-row="${row.number}"]`).offsetTop - box.clientHeight / 3;
  };
  const hasFormulas = !sheet.isDelimited && /\[=|[:|] =/.test(doc.text.slice(sheet.start, sheet.end));
  const tools = el(
    "div.tools",
    el("span", plural(new Set(rows.map((row) => row.number).filter(Boolean)).size, "row")),
    rows.length > first && el("label", "Go to row", el("input", { type: "number", min: 1, onchange: goToRow })),
    hasFormulas && el("label", el("input.formulas", { type: "checkbox" }), "Formulas"),
  );
  return { node: el("div.sheet", box, rows.length && tools, beneath), draw };
}

function gridOf(doc, sheet, parts) {
  const rows = joinedRows(doc, parts);
  const columns = columnsOf(rows, sheet);
  const isHidden = (column) => sheet.hiddenColumns.some(({ left, right }) => left <= column && column <= right);
  const header = (scope, name, hidden) =>
    el(hidden ? "th.hidden" : "th", { scope }, name, hidden && el("small", "hidden"));
  const across = (content) => el("td", { colspan: columns.length + 1 }, el("span", content));
  const line = (row) => {
    if (row.gap) return el("tr.gap", across([plural(row.gap, "more row"), row.buttons]));
    if (row.kind === "moved") return el("tr.moved", across(highlighted(doc, row.start, row.end)));
    const name = `${SIGNS[row.kind] ?? ""}${row.number}`;
    const cells = rowCells(doc, sheet, row, columns);
    return el(`tr.${row.kind}`, { "data-row": row.number }, header("row", name, row.hidden), cells);
  };
  const letters = columns.map((column) => header("col", columnName(column), isHidden(column)));
  return el("table", el("thead", el("tr", el("td"), letters)), el("tbody", rows.map(line)));
}

// A difference tells of an edited row in three lines: what it kept, lost and gained. The grid shows the
// lost cells, and beneath them the row as it now is.
function joinedRows(doc, parts) {
  const rows = [];
  let kept = null;
  for (const part of parts) {
    const cells = part.gap ? [] : cellsOf(doc.text, part);
    const row = { ...part, cells: new Map([...cells].map(([at, cell]) => [at, { ...cell, kind: part.kind }])) };
    if (row.kind === "added" && row.number === kept?.number) {
      rows.splice(rows.lastIndexOf(kept), 1);
      row.cells = new Map([...kept.cells, ...row.cells]);
    }
    if (row.kind !== "removed" && row.kind !== "moved") kept = row.kind === "unchanged" ? row : null;
    rows.push(row);
  }
  return rows;
}

function columnsOf(rows, { fills }) {
  const used = new Set(rows.flatMap((row) => [...row.cells.keys()]));
  for (const { right } of fills) if (right <= 100) used.add(right);
  return [...used]
    .sort((a, b) => a - b)
    .flatMap((column, index, all) => {
      const gap = column - (all[index - 1] ?? 0);
      return gap > WIDEST_GAP ? column : Array.from({ length: gap }, (_, at) => column - gap + 1 + at);
    });
}

function rowCells(doc, sheet, { number, cells }, columns) {
  const inRow = ({ top, bottom }) => top <= number && number <= bottom;
  const [merged, fills] = [sheet.merged.filter(inRow), sheet.fills.filter(inRow)];
  const areaAt = (areas, column) => areas.find(({ left, right }) => left <= column && column <= right);
  const nodes = [];
  columns.forEach((column, index) => {
    const cell = cells.get(column);
    // A merged cell covers its neighbours only if they are empty, so that no words are lost beneath it.
    if (!cell && index && areaAt(merged, column)?.left <= columns[index - 1]) nodes.at(-1).colSpan += 1;
    else if (cell) nodes.push(cellOf(doc, cell, sheet.isDelimited));
    else nodes.push(withLooks("td", areaAt(fills, column)?.labels ?? []));
  });
  return nodes;
}

// The number that a format disguises stands beneath what the cell shows.
function cellValue(doc, start, end) {
  const at = doc.text.slice(start, end).search(/ \[stored: [^\]]*]$/);
  if (at < 0) return styled(doc, start, end);
  return [styled(doc, start, start + at), el("small", highlighted(doc, start + at + 2, end - 1))];
}

function cellOf(doc, { start, end, labels, kind, isQuoted }, isDelimited) {
  const text = doc.text.slice(start, end);
  const found = !isDelimited && text.includes("=") && FORMULA.exec(text);
  const range = (group) => found.indices[group].map((at) => start + at);
  const formula = () => el(found[1] ? "code.formula" : "code", styled(doc, ...range(found[2] ? 2 : 3)));
  const content = found
    ? [found[1] && cellValue(doc, ...range(1)), formula(), found[4] && el("small", styled(doc, ...range(4)))]
    : isDelimited
      ? highlighted(doc, start, end)
      : cellValue(doc, start, end);
  const node = withLooks(`td.${kind}`, labels, content);
  node.classList.toggle("number", NUMBER.test((found && found[1]) || text));
  node.classList.toggle("long", text.length > 40 && !found);
  if (found) node.title = [found[2] ?? found[3], node.title].filter(Boolean).join("\n");
  if (isQuoted) for (const one of node.childNodes) one.textContent = one.textContent.replaceAll('""', '"');
  return node;
}
