// Looks words up in the index that search.py writes.
"use strict";

const wordsOf = (text) =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu) ?? [];

// Some scripts put no spaces between words, so a term outside ASCII may match anywhere in one.
const matcher = (term) =>
  /^[a-z0-9]+$/.test(term) ? (word) => word.startsWith(term) : (word) => word.includes(term);

// Returns the ids of the items that contain all of the words.
async function search(view, text) {
  const index = await load(`search/${view}`);
  const holders = wordsOf(text).map((term) => {
    const matches = matcher(term);
    const found = new Set();
    index.words.forEach((word, position) => {
      if (!matches(word)) return;
      let item = 0;
      for (const gap of index.gaps[position].split(" ")) found.add((item += Number(gap)));
    });
    return found;
  });
  return new Set(index.ids.filter((_, item) => holders.every((found) => found.has(item))));
}

// Underlines the words that were searched for, without changing the page's nodes.
function highlightSearch(root, text) {
  const matchers = wordsOf(text).map(matcher);
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const highlight = new Highlight();
  while (walker.nextNode()) {
    const node = walker.currentNode;
    for (const { 0: word, index } of node.data.matchAll(/[\p{L}\p{N}]+/gu)) {
      if (!matchers.some((matches) => matches(word.toLowerCase()))) continue;
      highlight.add(
        new StaticRange({
          startContainer: node,
          startOffset: index,
          endContainer: node,
          endOffset: index + word.length,
        }),
      );
    }
  }
  CSS.highlights.set("searched", highlight);
}
