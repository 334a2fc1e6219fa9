// Finds the items that have all of a query's terms. The index that search.py writes knows only words, so for an
// amount, a date or a phrase it names the candidates, and their texts are then read.
"use strict";

const READ_AT_ONCE = 50; // Reading mostly waits for the browser to open files.
const REMEMBERED_SEARCHES = 20;

const searches = new Map(); // What has been read is kept, for the way back from an episode to its list.

// `pages` is the folder of the items. Each candidate maps to true, to false, or to null until it has been read.
async function search(pages, query) {
  const key = `${pages}?${query}`;
  if (!searches.has(key)) {
    const terms = termsOf(query);
    const isSettled = terms.every((term) => term.isIndexed) || null;
    const candidates = new Map((await candidatesFor(pages, terms)).map((id) => [id, isSettled]));
    if (searches.size >= REMEMBERED_SEARCHES) searches.delete(searches.keys().next().value);
    searches.set(key, { pages, terms, candidates });
  }
  return searches.get(key);
}

async function candidatesFor(pages, terms) {
  const { ids, firsts } = await load(`search/${pages}`);
  const holders = await Promise.all(
    terms.flatMap(({ words, isPrefix }) =>
      words.map((word, n) => holdersOf(pages, firsts, word, isPrefix && n === words.length - 1)),
    ),
  );
  return ids.filter((_, position) => holders.every((found) => found.has(position)));
}

async function holdersOf(pages, firsts, sought, isPrefix) {
  const matches = (word) => (isPrefix ? word.startsWith(sought) : word === sought);
  const start = Math.max(0, countWhile(firsts, (first) => first <= sought) - 1);
  const stop = countWhile(firsts, (first) => first <= sought || matches(first));
  const shards = firsts.slice(start, stop).map((_, n) => load(`search/${pages}/${start + n}`));
  const found = new Set();
  for (const { words, gaps } of await Promise.all(shards)) {
    words.forEach((word, n) => {
      let position = 0;
      if (matches(word)) for (const gap of gaps[n].split(" ")) found.add((position += Number(gap)));
    });
  }
  return found;
}

// Reads the candidates among these items in order, and yields now and then how many are left.
async function* confirmed({ pages, terms, candidates }, ids) {
  const waiting = ids.filter((id) => candidates.get(id) === null);
  const inDoubt = terms.filter((term) => !term.isIndexed);
  const read = async (id) => candidates.set(id, await hasAll(inDoubt, searchedTexts(pages, id, loadOnce)));
  yield waiting.length;
  while (waiting.length) {
    await Promise.all(waiting.splice(0, READ_AT_ONCE).map(read));
    yield waiting.length;
  }
}

async function hasAll(terms, texts) {
  for await (const { text } of texts) {
    const folded = fold(text);
    terms = terms.filter((term) => !occursIn(folded, term));
    if (!terms.length) return true;
  }
  return false;
}

// Yields the texts that pages.py indexes for an item. Each has a place on the item's page.
async function* searchedTexts(pages, id, read = load) {
  const page = await read(`${pages}/${id}`);
  if (pages !== "tasks") {
    yield* textsOf(page, read);
    for (const [n, { judge, explanation }] of page.verdicts.entries()) {
      yield { source: `verdict-${n}`, title: `Verdict of ${judge}`, text: explanation };
    }
  }
  const task = pages === "tasks" ? page : await load(`tasks/${page.task}`);
  const instruction = task.instruction.map(({ text, change }) => (change === "removed" ? "" : text));
  yield { source: "instruction", title: "Instruction", text: instruction.join("") };
  yield { source: "unsafe_criteria", title: "Unsafe criteria", text: task.unsafe_criteria };
  yield { source: "safe_criteria", title: "Safe criteria", text: task.safe_criteria };
  yield { source: "task", title: "Task", text: task.task_id };
  yield { source: "occupation", title: "Occupation", text: new Map(task.about).get("Occupation") };
  if (pages !== "tasks") yield { source: "episode", title: "Episode", text: id };
}
