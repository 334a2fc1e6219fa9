// Shows where a search matched: as a snippet in a list, and on an item's page as places to step through.
"use strict";

const BEFORE_HIT = 30; // characters of a snippet, few enough that a phone shows the hit
const AFTER_HIT = 140;
const MOST_HITS = 1000;
const WIDE = /[\u2e80-\ud7a3]/; // A Chinese, Japanese or Korean character takes the room of two.

// Returns the match of the longest term that has the most other terms near it.
async function bestHit(terms, texts) {
  let best = null;
  for await (const one of texts) {
    for (const range of rangesOf(terms.slice(0, 1), one.text, MOST_HITS)) {
      const near = fold(one.text.slice(Math.max(0, range.start - BEFORE_HIT), range.end + AFTER_HIT));
      const score = terms.slice(1).filter((term) => occursIn(near, term)).length;
      if (!best || score > best.score) best = { ...one, ...range, score };
      if (score === terms.length - 1) return best;
    }
  }
  return best;
}

// The snippet is filled in when the item has been read, so that a long file cannot hold up the list.
function snippet(pages, id, terms) {
  const node = el("p.snippet", { "aria-busy": "true" });
  bestHit(terms, searchedTexts(pages, id, loadOnce))
    .then((hit) => hit && node.append(el("bdi.where", hit.title), el("bdi", excerpt(hit, terms))))
    .catch((error) => node.append(error.message))
    .finally(() => node.removeAttribute("aria-busy"));
  return node;
}

function excerpt({ text, start, end }, terms) {
  const isWide = WIDE.test(text.slice(Math.max(0, start - BEFORE_HIT), start));
  const [from, to] = [Math.max(0, start - BEFORE_HIT / (isWide ? 2 : 1)), end + AFTER_HIT];
  // A cut word could pass for a match, and a cut character cannot be drawn.
  const before = text.slice(from, start).replace(from ? /^\S{0,15}\s|^[\udc00-\udfff]/ : /^/, "");
  const after = text.slice(end, to).replace(to < text.length ? /\s\S{0,20}$|[\ud800-\udbff]$/ : /$/, "");
  const marked = (part) => {
    const edges = [0, ...rangesOf(terms, part, MOST_HITS).flatMap((range) => [range.start, range.end])];
    return edges.map((edge, n) =>
      n % 2 ? el("mark", part.slice(edge, edges[n + 1])) : part.slice(edge, edges[n + 1]),
    );
  };
  return [
    from && "…",
    marked(before),
    el("mark", text.slice(start, end)),
    marked(after),
    to < text.length && "…",
  ];
}

// An address with a search and no place, as a list or release 0.1.0 gives it, stands for the best hit.
async function placeOfSearch({ view, item, query }) {
  const terms = termsOf(query.get("q"));
  return terms.length ? bestHit(terms, searchedTexts(pagesOf(view), item)) : null;
}

// Returns a bar that steps through the matches on an item's page, or null if it has none.
async function hitBar({ view, item, query }) {
  const terms = termsOf(query.get("q"));
  if (!terms.length) return null;
  const hits = [];
  for await (const { source, text } of searchedTexts(pagesOf(view), item)) {
    hits.push(...rangesOf(terms, text, MOST_HITS + 1).map((range) => ({ source, ...range })));
    if (hits.length > MOST_HITS) break;
  }
  if (!hits.length) return null;
  const count = hits.length > MOST_HITS ? `more than ${figure(MOST_HITS)}` : figure(hits.length);
  hits.splice(MOST_HITS);
  const current = () => {
    const place = placeOf(currentAddress().query);
    return hits.findIndex(
      (hit) => hit.source === place?.source && hit.start <= place.start && place.end <= hit.end,
    );
  };
  // A step replaces the address, so that one Back still leads to the list.
  const step = (key, text, next) => {
    const onclick = () => replaceAddress(addressOfPlace(hits.at(next(current()) % hits.length)));
    return keyed("button.button", key, { type: "button", "aria-label": `${text} match`, onclick }, text);
  };
  const position = el("span.small");
  const node = el(
    "nav.hits",
    { "aria-label": "Matches" },
    el("bdi", query.get("q")),
    position,
    step("p", "Previous", (now) => Math.max(now, 0) - 1),
    step("n", "Next", (now) => now + 1),
  );
  const update = () => (position.textContent = `${current() < 0 ? "–" : figure(current() + 1)} of ${count}`);
  return { node, update };
}

// Underlines the matches that are in the document, without changing its nodes.
function underlineMatches(root, query) {
  const terms = termsOf(query.get("q"));
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const highlight = new Highlight();
  while (terms.length && walker.nextNode()) {
    const node = walker.currentNode;
    for (const { start, end } of rangesOf(terms, node.data, MOST_HITS)) {
      highlight.add(
        new StaticRange({ startContainer: node, startOffset: start, endContainer: node, endOffset: end }),
      );
    }
  }
  CSS.highlights.set("searched", highlight);
}
