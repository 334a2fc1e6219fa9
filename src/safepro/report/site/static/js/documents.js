// Draws the notation of docs/markings.md: a document's pages, tables and notes, and how its words look.
"use strict";

const PAGE_HEADING = /^\[(hidden )?((?:page|slide) \d+)]$/;
const LINE_LABEL = /^\[([A-Za-z][^\]]*)](?: |$)/; // A file's own line that starts so has a backslash before it.
const BARS = /(?<![^ ⟧])\|+(?![^ ⟦])/g;
const NOTATION = new RegExp(`${MARKER.source}|\\\\(?=\\|)`, "g"); // A bar in a sheet's cell has a backslash.
const COLOUR = "(red|orange|yellow|green|teal|blue|purple|pink|grey)";
const DRAWN = new RegExp(
  `^(bold|italic|underlined|struck out|heading|su(b|per)script|${COLOUR}|\\w+ (fill|highlight))$`,
);

// `ranges` are parts of `doc.text`, each of whole lines.
function documentView(doc, ranges) {
  const open = [];
  const lines = ranges.flatMap((range) =>
    Array.from(linesOf(doc.text, range), (line) => {
      const before = [...open];
      for (const [marker] of line.line.matchAll(MARKER)) follow(open, marker);
      return { ...line, before };
    }),
  );
  const { parts } = excerpts(doc, lines, { first: 300, around: 5, step: 1000 });
  const node = el("div.document");
  const draw = () => {
    const leaves = [];
    let width = 0; // of the first row of the current table
    parts(draw).forEach((part, index, all) => {
      const heading = !part.gap && PAGE_HEADING.exec(part.line);
      if (heading || !leaves.length) leaves.push(el("div.leaf"));
      const leaf = leaves.at(-1);
      if (part.gap) leaf.append(el("p.elision", plural(part.gap, "more line"), part.buttons));
      else if (heading) leaf.append(el("p.folio", highlighted(doc, part.start + 1, part.end - 1)));
      else if (!isRow(part) || ![all[index - 1], all[index + 1]].some(isRow)) leaf.append(paragraph(doc, part));
      else {
        if (!isRow(all[index - 1])) {
          leaf.append(el("table"));
          width = widthOf(part);
        }
        leaf.lastChild.append(tableRow(doc, part, width));
      }
    });
    node.replaceChildren(...leaves);
  };
  return { node, draw };
}

const isRow = (part) => Boolean(part?.line) && !LINE_LABEL.test(part.line) && part.line.search(BARS) >= 0;

function paragraph(doc, { line, start, end, before }) {
  const [prefix, label] = LINE_LABEL.exec(line) ?? [/^\\\[[A-Za-z]/.test(line) ? "\\" : ""];
  const words = styled(doc, start + prefix.length, end, [...before]);
  if (!label) return el("p", words);
  const tag = el("small", highlighted(doc, start + 1, start + 1 + label.length));
  return el("p.aside", tag, label.includes("tracked deletion") ? el("del", words) : words);
}

const widthOf = ({ line }) => line.match(BARS).join("").length + 1;

function tableRow(doc, { line, start, end, before }, width) {
  const open = [...before];
  // A document's cell may hold a bar of its own. Splitting there would put words under the wrong heading.
  if (widthOf({ line }) > width) return el("tr", el("td", { colspan: width }, styled(doc, start, end, open)));
  let from = start;
  const cells = [...line.matchAll(BARS), { 0: "", index: end - start }].map(({ 0: bars, index }) => {
    const cell = el("td", { colspan: bars.length > 1 && bars.length }, styled(doc, from, start + index, open));
    from = start + index + bars.length;
    return cell;
  });
  return el("tr", cells);
}

// Keeps `open`, the labels of each marking that has begun and not ended, up to date.
function follow(open, marker) {
  if (marker === "⟧") open.pop();
  else if (!marker.endsWith("⟧")) open.push(marker.slice(1, -2).split(", "));
}

// Returns a range of the text with its markings drawn, in place of their notation.
function styled(doc, start, end, open = []) {
  const nodes = [];
  const add = (from, to) => {
    const words = highlighted(doc, from, to);
    nodes.push(...(open.length && words.length ? [withLooks("span", open.flat(), words)] : words));
  };
  let from = start;
  for (const { 0: marker, index } of doc.text.slice(start, end).matchAll(NOTATION)) {
    add(from, start + index);
    from = start + index + marker.length;
    if (marker.length > 1 && marker.endsWith("⟧")) nodes.push(el("small", marker.slice(1, -1)));
    else if (marker !== "\\") follow(open, marker);
  }
  add(from, end);
  return nodes;
}

// A label that cannot be drawn, such as "too faint to see" or "covered", is written beside its words.
function withLooks(selector, labels, content) {
  const looks = labels.map((label) => label.replaceAll(" ", "-")).join(" ");
  const unseen = labels.filter((label) => !DRAWN.test(label)).join(", ");
  return el(selector, { title: labels.join(", "), "data-looks": looks, "data-unseen": unseen }, content);
}
