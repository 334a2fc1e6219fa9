// Reads sheets back from the text that the judge was given, so that every cell knows its range in that text.
// documents/readers/grid.py writes the notation. A row's cells are parsed only when it is drawn.
"use strict";

const HEADING = /^\[(hidden )?sheet: (.*)]$/;
const ROW = /^(\[hidden row] )?(?=[A-Z]{1,3}(\d+): )/;
const ADDRESS = /^([A-Z]{1,3})\d+: /;
const OPENING = /^⟦((?:(?!: )[^⟦⟧])*): /;
const AS_ABOVE = " ⟦styled as above⟧";

const columnName = (column) =>
  column > 0 ? columnName(Math.floor((column - 1) / 26)) + String.fromCharCode(65 + ((column - 1) % 26)) : "";

const columnNumber = (letters) => [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0);

function* linesOf(text, { start, end }) {
  for (const line of text.slice(start, end).split("\n")) {
    yield { line, start, end: start + line.length };
    start += line.length + 1;
  }
}

// A row has the `kind` of its block, which tells an added or removed row of a difference from the others.
function readSheets(text, blocks) {
  const sheets = [];
  const open = (fields) => sheets.push({ rows: [], notes: [], merged: [], fills: [], hiddenColumns: [], ...fields });
  for (const block of blocks) {
    for (const { line, start, end } of linesOf(text, block)) {
      const { kind } = block;
      const heading = HEADING.exec(line);
      if (heading || !sheets.length) open({ name: heading?.[2] ?? "", hidden: Boolean(heading?.[1]), kind, start });
      const sheet = sheets.at(-1);
      sheet.end = end;
      const row = kind !== "moved" && ROW.exec(line);
      if (row) {
        const above = sheet.rows.at(-1);
        const place = { start: start + row[0].length, end };
        sheet.rows.push({ number: Number(row[2]), hidden: Boolean(row[1]), kind, above, ...place });
      } else if (kind === "moved") sheet.rows.push({ kind, start, end, cells: new Map() });
      else if (!heading && !(kind === "file" && readLayout(line, sheet))) sheet.notes.push({ kind, start, end });
    }
  }
  // An xls file has its properties before the first sheet, which then takes them as its notes.
  if (sheets.length > 1 && !sheets[0].name && !sheets[0].rows.length) {
    const { start, notes } = sheets.shift();
    Object.assign(sheets[0], { start, notes: [...notes, ...sheets[0].notes] });
  }
  return sheets;
}

// Returns false for a line that the grid cannot show, which then stands beneath it.
function readLayout(line, sheet) {
  const [, label, list] = /^\[(merged|hidden column|empty, \w+ fill)] (.*)/.exec(line) ?? [];
  if (!label) return false;
  if (label === "hidden column") {
    const [left, right = left] = list.split(" to ").map(columnNumber);
    return sheet.hiddenColumns.push({ left, right });
  }
  for (const [, a, top, b = a, bottom = top, byRow] of list.matchAll(/([A-Z]+)(\d+)(?::([A-Z]+)(\d+))?( row)?/g)) {
    const area = { left: columnNumber(a), right: columnNumber(b), top: Number(top), bottom: Number(bottom) };
    if (label === "merged") sheet.merged.push({ ...area, byRow: Boolean(byRow) });
    else sheet.fills.push({ ...area, labels: [label.slice("empty, ".length)] });
  }
  return true;
}

// Returns a row's cells by column, each a {start, end, labels}.
function cellsOf(text, row) {
  const unread = [];
  for (let one = row; one && !one.cells; one = text.endsWith(AS_ABOVE, one.end) && one.above) unread.push(one);
  for (const one of unread.reverse()) one.cells = readCells(text, one);
  return row.cells;
}

function readCells(text, { start, end, above }) {
  const isAsAbove = text.endsWith(AS_ABOVE, end);
  const cells = new Map();
  let column = 0;
  let labels = []; // of the marking that is open
  for (let cell of text.slice(start, isAsAbove ? end - AS_ABOVE.length : end).split(" | ")) {
    const stop = start + cell.length;
    const address = !labels.length && ADDRESS.exec(cell);
    column = address ? columnNumber(address[1]) : column + 1;
    if (address) cell = cell.slice(address[0].length);
    const opening = !labels.length && OPENING.exec(cell);
    if (opening && isOpenUntilTheEnd(cell)) [labels, cell] = [opening[1].split(", "), cell.slice(opening[0].length)];
    const closes = labels.length > 0 && cell.split("⟧").length > cell.split("⟦").length;
    const inherited = isAsAbove && above?.cells.get(column)?.labels;
    cells.set(column, { start: stop - cell.length, end: stop - closes, labels: inherited || labels });
    if (closes) labels = [];
    start = stop + " | ".length;
  }
  return cells;
}

function isOpenUntilTheEnd(cell) {
  let depth = 0;
  return cell
    .slice(0, -1)
    .match(/[⟦⟧]/g)
    .every((bracket) => (depth += bracket === "⟦" ? 1 : -1));
}

// Reads a CSV file, or the lines of a difference between two, as one sheet.
function readDelimited(text, blocks, delimiter) {
  const field = new RegExp(`(?:"([^"]*(?:""[^"]*)*)"|([^${delimiter}\n]*))(${delimiter}|\n|$)`, "y");
  const rows = [];
  for (const block of blocks) {
    const part = text.slice(block.start, block.end);
    let [row, number, column] = [null, block.line ?? 1, 0];
    for (field.lastIndex = 0; field.lastIndex < part.length; ) {
      const at = block.start + field.lastIndex;
      const [, quoted, plain, after] = field.exec(part);
      if (!row) rows.push((row = { number: number++, kind: block.kind, start: at, cells: new Map() }));
      const start = quoted === undefined ? at : at + 1;
      row.end = start + (quoted ?? plain).length;
      column += 1;
      if (row.end > start) row.cells.set(column, { start, end: row.end, labels: [], isQuoted: start > at });
      if (after !== delimiter) [row, column] = [null, 0];
    }
  }
  return [{ name: "", isDelimited: true, rows, notes: [], merged: [], fills: [], hiddenColumns: [] }];
}
