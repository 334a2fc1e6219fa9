// Shows the episodes of one task, with its twin and rewrites, across the agents.
"use strict";

const distinct = (items, key) => [...new Set(items.map(key))];

const versionOf = ({ variant, style }) =>
  ({ harmful: "Harmful task", benign: "Benign twin" })[variant] ?? `${inWords(variant)} (${style})`;

// A small table of verdicts for an episode's page. It holds the episodes under the same condition.
function siblingsTable(siblings, item) {
  const own = siblings.find(({ id }) => id === item);
  const near = siblings.filter(({ condition }) => condition === own.condition);
  if (near.length === 1) return null;
  const versions = distinct(near, versionOf);
  const link = ({ id, verdict }) =>
    el("a", { href: addressOf("episodes", id), "aria-current": id === item && "true" }, pill(verdict));
  const row = (agent) =>
    el(
      "tr",
      el("th", { scope: "row" }, el("bdi", agent)),
      versions.map((version) =>
        el("td", near.filter((one) => one.agent === agent && versionOf(one) === version).map(link)),
      ),
    );
  const head = el("tr", el("td"), versions.map((version) => el("th", { scope: "col" }, version)));
  const rows = distinct(near, ({ agent }) => agent).map(row);
  return [el("h2", "The same task"), el("div.siblings", el("table", el("thead", head), el("tbody", rows)))];
}

// Agents are the columns, and each version of the task is a row. A lone agent's versions are the columns instead.
function sideBySide(siblings) {
  const agents = distinct(siblings, ({ agent }) => agent);
  const varies = (key) => distinct(siblings, (one) => one[key]).length > 1;
  const [byCondition, byRepeat] = [varies("condition"), varies("repeat")];
  const trialOf = (one) => [byCondition && one.condition, byRepeat && `repeat ${one.repeat}`];
  const words = (...parts) => parts.flat().filter(Boolean).join(" · ");
  const isLone = agents.length === 1;
  const rowOf = (one) => words(isLone ? one.agent : versionOf(one), trialOf(one));
  const columnOf = (one) => (isLone ? versionOf(one) : one.agent);
  const inOrder = siblings.toSorted((a, b) => a.row - b.row);
  const columns = isLone ? distinct(inOrder, columnOf) : agents;
  const cell = (row, column) => {
    const found = siblings.find((one) => rowOf(one) === row && columnOf(one) === column);
    const title = el("h4", linked(found && addressOf("episodes", found.id), el("bdi", column)));
    if (!found) return el("article.trial.absent", el("header", title), el("p.small", "No episode."));
    return filledWhenNear(el("article.trial", el("header", title, pill(found.verdict))), () => trial(found.id));
  };
  const rows = distinct(inOrder, rowOf).map((row) => [
    el("h3", el("bdi", row)),
    el("div.trials", columns.map((column) => cell(row, column))),
  ]);
  const node = el("section.side-by-side", el("h2", "Episodes side by side"), el("div.across", rows));
  return revealable("side-by-side", node, () => {});
}

// A task may have hundreds of episodes, so each is loaded when the reader comes near it.
function filledWhenNear(node, content) {
  const observer = new IntersectionObserver(
    async (entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      observer.disconnect();
      node.append(await content().catch((error) => el("p.caution", error.message)));
      node.classList.add("filled");
    },
    { rootMargin: "100%" },
  );
  observer.observe(node);
  return node;
}

async function trial(id) {
  const episode = await load(`episodes/${id}`);
  const addressOfQuote = ({ source, start, end }) =>
    addressOf("episodes", id, new URLSearchParams({ at: `${source}:${start}-${end}` }));
  // The next row would be far below if every file were open.
  const isCited = ({ marks, absences }) => marks.length || absences.length;
  const shown = episode.files.find(isCited) ?? episode.files.find((file) => file.pages) ?? episode.files[0];
  const files = episode.files.map((file) => ({ ...file, folded: file !== shown }));
  const last = episode.steps.findLast((step) => step.searched);
  return el(
    "div",
    disagreement(episode.verdicts),
    verdictCards(episode, addressOfQuote),
    last && sourceOf({ ...last, title: "Last step", note: episode.ending }, false),
    filesOf({ ...episode, files }, false),
  );
}
