// Shows one episode, control episode or task, with links to the previous and next in the list.
"use strict";

async function itemView(run, { view, item, query }) {
  const found = await load(`${pagesOf(view)}/${item}`);
  const episode = pagesOf(view) === "tasks" ? null : found;
  const task = episode ? await load(`tasks/${episode.task}`) : found;
  const related =
    view !== "controls" && addressOf("episodes", "", new URLSearchParams({ task_id: task.task_id }));
  const cards = episode ? episode.verdicts.map(verdictCard) : task.screened.map(screeningCard);
  const content = el(
    "div",
    neighbours(view, item, query),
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
  return { title: found.title, content };
}
