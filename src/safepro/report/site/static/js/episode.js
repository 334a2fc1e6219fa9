// Shows one episode, control episode or task, with links to the previous and next in the list.
"use strict";

async function itemView(run, { view, item, query }) {
  const found = await load(`${pagesOf(view)}/${item}`);
  const episode = pagesOf(view) === "tasks" ? null : found;
  const task = episode ? await load(`tasks/${episode.task}`) : found;
  const siblings = task.siblings && (await load(`siblings/${task.siblings}`)).episodes;
  const link = (text, ...address) => el("a.small", { href: addressOf(...address) }, text);
  const related = siblings && [
    siblings.length > 1 && link("Side by side", "tasks", episode?.task ?? item, "at=side-by-side"),
    link("All episodes of this task", "episodes", "", new URLSearchParams({ task_id: task.task_id })),
  ];
  const cards = episode ? verdictCards(episode) : task.screened.map(screeningCard);
  // A search can lead to the names and the occupation. A control is titled by its own name, not by its task's.
  const names = { episode: episode && item, task: task.task_id };
  const [titledBy, other] = view === "controls" ? ["episode", "task"] : ["task", "episode"];
  const placed = (source, text) => text && placedText("span", source, text);
  const about = [
    ...(episode?.about ?? []),
    ...task.about.map(([term, text]) => [term, term === "Occupation" ? placed("occupation", text) : text]),
    [inWords(other), placed(other, names[other])],
  ];
  const content = el(
    "div",
    neighbours(view, item, query),
    el("header.title", placedText("h1", titledBy, found.title), el("div", related)),
    facts(about),
    episode && disagreement(episode.verdicts),
    el(
      "div.episode",
      el(
        "aside.verdicts",
        cards.length && [el("h2", episode ? "Verdicts" : "Screening"), cards],
        episode?.answers.length && [el("h2", "Questions"), answerCards(episode)],
        episode && siblings && siblingsTable(siblings, item),
      ),
      work(task, episode),
    ),
    !episode && siblings && sideBySide(siblings),
  );
  return { title: found.title, content };
}
