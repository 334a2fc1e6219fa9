// Draws only parts of a long text or sheet: its start, the surroundings of each highlight, and what is asked for.
"use strict";

const PIECE = 2000; // characters

// `units` are ranges of `doc.text` in order, such as the rows of a sheet.
function excerpts(doc, units, { first, around, step }) {
  const shown = new Uint8Array(units.length);
  const add = (from, to) => shown.fill(1, Math.max(from, 0), to);
  const addAround = (start, end) => {
    const index = units.findIndex((unit) => unit.end > start);
    if (index >= 0 && units[index].start < end) add(index - around, index + around + 1);
  };
  add(0, first);
  for (const [start, end] of doc.marks) addAround(start, end);
  return {
    add,
    // Returns the units to draw. Between them stand gaps, whose buttons show more and then call `redraw`.
    parts(redraw) {
      if (doc.hit) addAround(doc.hit.start, doc.hit.end);
      const parts = [];
      for (let index = 0; index < units.length; ) {
        if (shown[index]) {
          parts.push(units[index++]);
          continue;
        }
        const from = index;
        const to = (index = shown.indexOf(1, from) < 0 ? units.length : shown.indexOf(1, from));
        const button = (text, start, end) =>
          el("button.more", { type: "button", onclick: () => (add(start, end), redraw()) }, text);
        const buttons =
          to - from <= step
            ? [button("Show them", from, to)]
            : [button("Show the next", from, from + step), button("Show the last", to - step, to)];
        parts.push({ gap: to - from, start: units[from].start, end: units[to - 1].end, buttons });
      }
      return parts;
    },
  };
}

// Every view of a source is a {node, draw}, and `draw` is called again whenever `doc.hit` changes.
function textView(doc, start = 0, end = doc.text.length) {
  const pieces = [];
  for (let from = start; from < end; from = pieces.at(-1).end) {
    const lineEnd = doc.text.slice(from + PIECE, from + 2 * PIECE).indexOf("\n");
    pieces.push({ start: from, end: Math.min(from + PIECE + lineEnd + 1, end) });
  }
  const parts = excerpts(doc, pieces, { first: 10, around: 1, step: 50 }).parts;
  const node = el("div.text");
  const draw = () => {
    const nodes = parts(draw).flatMap(({ gap, start, end, buttons }) =>
      gap ? el("span.elision", `${plural(end - start, "more character")}`, buttons) : highlighted(doc, start, end),
    );
    node.replaceChildren(...nodes);
    node.normalize();
  };
  return { node, draw };
}

const viewOfAll = (node, views) => ({ node, draw: () => views.forEach((view) => view.draw()) });

// Shows one of several views, each a {label, make}. It turns to the first that can show the hit.
function tabbed(doc, tabs, { holdsHit = () => true, first = 0, ...attributes }) {
  const panel = el("div");
  const views = [];
  let current = first;
  const select = (index) => {
    current = index;
    (views[index] ??= tabs[index].make()).draw();
    if (panel.firstChild !== views[index].node) panel.replaceChildren(views[index].node);
    buttons.forEach((button, other) => (button.ariaPressed = String(other === index)));
    return panel.querySelector("mark.hit");
  };
  const buttons = tabs.map(({ label }, index) =>
    el("button", { type: "button", onclick: () => select(index) }, label),
  );
  const draw = () => {
    const chosen = current;
    if (select(chosen) || !doc.hit) return;
    if (!tabs.some((tab, index) => holdsHit(tab) && select(index))) select(chosen);
  };
  return { bar: el("div.tabs", { role: "group", ...attributes }, buttons), node: panel, draw };
}
