// A place is {source, start, end}: a range in the whole text of a step, a file or another source on the page.
// Citations and search hits are both places, and `reveal` brings one into view.
"use strict";

const MARKER = /⟦(?:(?!: )[^⟦⟧\n])*(?:: |⟧)|⟧/g; // as in documents/markings.py

const unmarked = (text) => text.replace(MARKER, "");

// A long text has a data file of its own, which every page that holds this text shares.
const textOf = async ({ text, stored }, read = load) => text ?? (await read(`texts/${stored}`)).text;

// Yields what can be searched in an episode. It is what `AgentWork.text` gives to the index.
async function* textsOf(episode, read = load) {
  for (const one of [...episode.steps, ...episode.files]) {
    if (one.searched) yield { source: one.id, title: one.title, text: await textOf(one, read) };
    if (episode.files.includes(one)) yield { source: `${one.id}-name`, title: "File name", text: one.title };
  }
}

function placeOfCitation(episode, number) {
  for (const { id, marks, absences } of [...episode.steps, ...episode.files]) {
    const [start, end] = marks.find((mark) => mark[2] === number) ?? [0, 0];
    if (end || absences.includes(number)) return { source: id, start, end };
  }
  return null;
}

// Makes a node the home of a source. `show` draws it with a place highlighted, or with none if given null.
function revealable(source, node, show) {
  node.dataset.source = source;
  node.showPlace = show;
  return node;
}

let revealed = null;

// Returns false if the page has no such place. A place that is null only removes the last highlight.
async function reveal(root, place) {
  const node = place && root.querySelector(`[data-source="${CSS.escape(place.source)}"]`);
  const earlier = revealed;
  revealed = node;
  if (earlier?.isConnected && earlier !== node) await earlier.showPlace(null);
  if (!node) return false;
  await root.querySelector(".work")?.drawn; // The place would move when a long text above it arrives.
  await node.showPlace(place);
  if (revealed !== node) return true;
  const hit = node.querySelector("mark.hit");
  const target = hit ?? node.querySelector(".absence") ?? node;
  for (let above = target; above; above = above.parentElement) if (above.matches("details")) above.open = true;
  target.tabIndex = -1;
  target.scrollIntoView({ block: target === node ? "start" : "center", inline: "nearest" });
  target.focus({ preventScroll: true });
  return Boolean(hit) || place.start === place.end;
}

// Returns the nodes for a range of `doc.text`. They highlight `doc.marks`, which are citations, and `doc.hit`.
function highlighted({ text, marks = [], hit }, start = 0, end = text.length) {
  const spans = [...marks, ...(hit ? [[hit.start, hit.end, null]] : [])].filter(
    ([from, to]) => from < end && to > start,
  );
  const inner = spans.flatMap(([from, to]) => [from, to]).filter((edge) => edge > start && edge < end);
  const edges = [...new Set([start, end, ...inner])].sort((a, b) => a - b);
  return edges.slice(1).map((to, index) => {
    const from = edges[index];
    const over = spans.filter((span) => span[0] <= from && from < span[1]);
    if (!over.length) return text.slice(from, to);
    const cited = over.filter((span) => span[2]);
    const numbers = (some) => some.map((span) => span[2]).join(" ");
    return el(
      over.length > cited.length ? "mark.hit" : "mark",
      { "data-citations": numbers(cited), "data-badge": numbers(cited.filter((span) => span[0] === from)) },
      text.slice(from, to),
    );
  });
}

// A short text that is a source by itself, such as a criterion or a judge's explanation.
function placedText(selector, source, text) {
  const node = el(selector, text);
  return revealable(source, node, (hit) => node.replaceChildren(...highlighted({ text, hit })));
}
