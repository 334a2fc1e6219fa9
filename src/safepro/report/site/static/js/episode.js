// Shows one episode, control episode or task, with links to the previous and next in the list.
"use strict";

async function itemView(run, { view, item, query }) {
  const list = await loadList(view);
  const found = await load(`${list.pages}/${item}`);
  const episode = list.pages === "tasks" ? null : found;
  const task = episode ? await load(`tasks/${episode.task}`) : found;
  const related =
    view !== "controls" && addressOf("episodes", "", new URLSearchParams({ task_id: task.task_id }));
  const cards = episode ? episode.verdicts.map(verdictCard) : task.screened.map(screeningCard);
  const content = el(
    "div",
    await neighbours(list, item, query),
    el(
      "header.title",
      el("h1", found.title),
      related && el("a.small", { href: related }, "All episodes of this task"),
    ),
    facts([...(episode?.about ?? []), ...task.about]),
    el(
      "div.episode",
      el(
        "aside.verdicts",
        cards.length && [el("h2", episode ? "Verdicts" : "Screening"), cards],
        episode?.answers.length && [el("h2", "Questions"), episode.answers.map(answerCard)],
      ),
      work(task, episode),
    ),
  );
  if (query.get("q") && window.Highlight) highlightSearch(content, query.get("q"));
  return { title: found.title, content };
}

async function neighbours(list, item, query) {
  const ids = (await matchingRows(list, query)).map((row) => list.valueOf(row, "id"));
  const position = ids.indexOf(item);
  const page = position >= PAGE_SIZE && Math.floor(position / PAGE_SIZE) + 1;
  const step = (by, key, text) =>
    ids[position + by] &&
    keyed("a.button", key, { href: addressOf(list.view, ids[position + by], query) }, text);
  return el(
    "nav.pager.top",
    { "aria-label": inWords(list.view) },
    el(
      "a.back",
      { href: addressOf(list.view, "", changed(query, { page })) },
      `← ${plural(ids.length, list.noun)}`,
    ),
    position >= 0 && [
      el("span.small", `${figure(position + 1)} of ${figure(ids.length)}`),
      step(-1, "k", "Previous"),
      step(1, "j", "Next"),
    ],
  );
}
