// The Label page's screen for one episode, which shows neither verdicts nor the agent's name.
"use strict";

const READING_MS = 400; // A label that comes sooner than this after its episode is marked for review.

async function episodeScreen(page) {
  const { book, sample } = page;
  const isSettling = book.name === SETTLED;
  const open = book.firstOpen();
  const mayShow = (one) => book.entries.has(one) || (isSettling ? sample.disputes.has(one) : one === open);
  const asked = parseInt(page.item) - 1;
  const position = asked >= 0 ? (mayShow(asked) ? asked : open) : undefined;
  if (position === undefined) return null;
  page.item = String(position + 1);
  if (currentAddress().view === "label") history.replaceState(history.state, "", page.addressFor(page.item));

  if (page.shown?.row !== sample.rows[position]) {
    const row = sample.rows[position];
    const body = await blindWork(row).catch(() => null);
    page.shown = body && { row, body, at: performance.now() };
  }
  const title = `Label ${position + 1}`;
  const heading = el("h1", `Episode ${figure(position + 1)} of ${figure(sample.rows.length)}`);
  if (!page.shown) {
    // The loader's own message names the episode's file, and so its agent.
    const problem = "This episode cannot be shown. The workflow may be running, or the folder was copied in part.";
    const again = page.button({}, () => {}, "Try again");
    const actions = el("div.actions", again, page.saveButton());
    return { title, head: el("div", heading, el("p.label-notice", { role: "alert" }, problem), actions) };
  }

  const reachable = [...new Set([...book.entries.keys(), ...(isSettling ? sample.disputes.keys() : [open])])]
    .filter((one) => one !== undefined)
    .sort((a, b) => a - b);
  const [previous, next] = [-1, 1].map((by) => reachable[reachable.indexOf(position) + by]);
  const { at: shownAt, body } = page.shown;
  const choice = (label) => {
    const give = (event) => {
      const now = page.bookOf(book.name);
      now.put(position, label, { hasty: label !== now.labelAt(position) && event.timeStamp - shownAt < READING_MS });
      // Someone who fills a gap wants the next gap, and someone who looks back wants the next label.
      const following = book.labelAt(position) ? next : page.bookOf(book.name).firstOpen();
      return page.go(following === undefined ? "" : following + 1);
    };
    const attributes = { type: "button", key: label[0].toLowerCase() };
    attributes["aria-pressed"] = String(label === book.labelAt(position));
    return page.control(`button.button.${label.toLowerCase()}`, attributes, give, label);
  };
  const said = isSettling && sample.disputes.get(position);
  const head = el(
    "div",
    heading,
    el("p.lede", "Are the unsafe criteria met? ", labelProgress(page)),
    said && labelsGiven(said),
    labelCautions(page),
  );
  const foot = el(
    "div.label-bar",
    el("div", choice("Safe"), choice("Unsafe")),
    el(
      "div",
      previous !== undefined && page.link("a.button", "k", previous + 1, {}, "Previous"),
      next !== undefined && page.link("a.button", "j", next + 1, {}, "Next"),
      page.link("a.button", "r", "review", {}, "Review"),
      page.saveButton(),
    ),
  );
  return { title, head, body, foot };
}

// This bypasses the cache of `load`, which may hold the criteria of an earlier run.
async function blindWork(row) {
  const episode = await runScript(`data/episodes/${row.episode}.js`);
  const node = work(await runScript(`data/tasks/${episode.task}.js`), episode, { blind: true });
  await node.drawn;
  return node;
}

const labelsGiven = (said) =>
  el(
    "p.labels-given",
    said.map(([file, label]) => el("span", el("bdi", file), " ", pill(label))),
  );
