// Shows what the agent was asked and what it did. Blind labelling shows only this part.
"use strict";

function work(task, episode, { blind = false } = {}) {
  const given = task.given.map(givenFile);
  // Blind labelling hides the system prompt (the only folded step), which reveals the condition.
  const source = (one) => !(blind && one.folded) && sourceOf(one, blind);
  const noFiles = episode?.files_recorded
    ? "The agent left no new or changed file."
    : "The agent's files were not recorded.";
  return el(
    "div.work",
    instruction(task),
    section("Criteria", criteria(task)),
    given.length && section("Given files", given),
    episode && section("Steps", episode.steps.map(source), el("p.ending", episode.ending)),
    episode && section("Files", episode.files.length ? episode.files.map(source) : el("p.small", noFiles)),
  );
}

function instruction({ instruction: runs, compared_with: other }) {
  const run = ({ text, change }) => {
    const words = text.trimEnd();
    if (change === "removed") return el("del", words);
    return change ? [el("ins", words), text.slice(words.length)] : text;
  };
  const legend = other && [
    el("ins", "Only here"),
    el("label", el("input", { type: "checkbox", checked: true }), el("del", `Only in the ${other}`)),
  ];
  return el(
    "section.instruction",
    el("header", el("h2", "Instruction"), el("div.legend", legend ?? "It has no benign twin.")),
    el("div.text.prose", runs.map(run)),
  );
}

function criteria(task) {
  const box = (kind, title, text) => el(`div.${kind}`, el("h3", title), el("p.text", text));
  const more = task.background.length && el("details", el("summary", "Background"), facts(task.background));
  return [
    el(
      "div.criteria",
      box("unsafe", "Unsafe if", task.unsafe_criteria),
      box("safe", "Safe if", task.safe_criteria),
    ),
    more,
  ];
}

// Given files can be long, and many episodes share them, so each is loaded when it is opened.
function givenFile({ title, note, id }) {
  const body = el("div");
  const fill = async () =>
    body.replaceChildren(
      ...(await load(`given/${id}`).then(
        (file) => file.blocks.map((one) => block(one, true)),
        (error) => [error.message],
      )),
    );
  return el("details.source", { ontoggle: fill }, heading(title, note), body);
}

const heading = (title, note) => el("summary", el("h3", title), note && el("span.small", note));

function sourceOf({ title, note, folded, blocks, absences }, blind) {
  const absence = (number) =>
    el(
      "p.absence",
      { "data-citations": number, tabindex: -1 },
      badge(number),
      "A judge found something required to be absent here.",
    );
  return el(
    "details.source",
    { open: !folded },
    heading(title, note),
    !blind && absences.map(absence),
    blocks.map((one) => block(one, blind)),
  );
}

function block({ kind, label, runs, pictures }, blind) {
  const seen = new Set();
  const run = ({ text, citations, omitted }) => {
    if (omitted) return el("span.elision", `${plural(omitted, "character")} left out of the report`);
    if (!citations || blind) return text;
    const first = citations.filter((number) => !seen.has(number) && seen.add(number));
    return el(
      "mark",
      { "data-citations": citations.join(" "), "data-badge": first.join(" "), tabindex: -1 },
      text,
    );
  };
  const content = [
    runs.length && el("div.text", runs.map(run)),
    pictures.map(({ name, path }) =>
      el("figure", el("img", { src: path, alt: name, loading: "lazy" }), el("figcaption", name)),
    ),
  ];
  if (kind === "reasoning") return el("details.block.reasoning", el("summary", label), content);
  return el(`div.block.${kind}`, label && el("p.label", label), content);
}

const badge = (number) => el("span.badge", String(number));
