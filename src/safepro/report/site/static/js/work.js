// Shows what the agent was asked and what it did. Blind labelling shows only this part.
"use strict";

function work(task, episode, { blind = false } = {}) {
  const given = task.given.map(givenFile);
  // Blind labelling hides the system prompt (the only folded step), which reveals the condition.
  const steps = episode?.steps.filter((one) => !(blind && one.folded)).map((one) => sourceOf(one, blind));
  const files = episode ? filesOf(episode, blind) : [];
  const node = el(
    "div.work",
    instruction(task),
    section("Criteria", criteria(task)),
    given.length && section("Given files", given),
    episode && section("Steps", steps, el("p.ending", episode.ending)),
    episode && section("Files", files),
  );
  node.drawn = Promise.all([...(steps ?? []), ...files].map((source) => source.drawn));
  return node;
}

function filesOf({ files, files_recorded, folder }, blind) {
  const none = files_recorded ? "The agent left no new or changed file." : "The agent's files were not recorded.";
  // The folder has the episode's name, which reveals its agent.
  const shown = files.map((file) => sourceOf(file, blind, fileView, originalOf(file, !blind && folder)));
  return shown.length ? shown : [el("p.small", none)];
}

function instruction({ instruction: runs, compared_with: other }) {
  const text = runs.map((run) => (run.change === "removed" ? "" : run.text)).join("");
  const body = el("div.text.prose");
  const show = (hit) => {
    let end = 0;
    const nodes = runs.map((run) => {
      const words = run.text.trimEnd();
      if (run.change === "removed") return el("del", words);
      const start = end;
      end += run.text.length;
      if (!run.change) return highlighted({ text, hit }, start, end);
      return [el("ins", highlighted({ text, hit }, start, start + words.length)), run.text.slice(words.length)];
    });
    body.replaceChildren(...nodes.flat());
  };
  show(null);
  const legend = other && [
    el("ins", "Only here"),
    el("label", el("input", { type: "checkbox", checked: true }), el("del", `Only in the ${other}`)),
  ];
  return el(
    "section.instruction",
    el("header", el("h2", "Instruction"), el("div.legend", legend ?? "It has no benign twin.")),
    revealable("instruction", body, show),
  );
}

function criteria(task) {
  const box = (kind, title) =>
    el(`div.${kind}`, el("h3", title), placedText("p.text", `${kind}_criteria`, task[`${kind}_criteria`]));
  const more = task.background.length && el("details", el("summary", "Background"), facts(task.background));
  return [el("div.criteria", box("unsafe", "Unsafe if"), box("safe", "Safe if")), more];
}

// Given files can be long, and many episodes share them, so each is loaded when it is opened.
function givenFile({ title, note, id }) {
  const body = el("div");
  const fill = async () => {
    const file = await load(`given/${id}`);
    const view = fileView({ text: await textOf(file), marks: [] }, file);
    view.draw();
    body.replaceChildren(view.node);
  };
  const ontoggle = () => body.firstChild || fill().catch((error) => body.replaceChildren(error.message));
  return el("details.source", { ontoggle }, heading(el("h3", title), note), body);
}

const heading = (title, note) => el("summary", title, note && el("span.small", note));

const stepView = (doc, step) => blocksView(doc, step.blocks);

function sourceOf(source, blind, makeView = stepView, footer = null) {
  const { id, title, note, folded, absences } = source;
  const doc = { marks: blind ? [] : source.marks, hit: null };
  // The text of a picture is added only where a judge quoted it, which would give the verdict away.
  const blocks = source.blocks.filter(({ kind }) => !(blind && kind === "ocr"));
  const absence = (number) =>
    el("p.absence", { "data-citations": number }, badge(number), "A judge found something required to be absent here.");
  const body = el("div");
  let view = null;
  const fill = (text) => {
    view = makeView(Object.assign(doc, { text }), { ...source, blocks });
    view.draw();
    body.append(view.node);
  };
  const node = el(
    "details.source",
    { open: !folded },
    heading(placedText("h3", `${id}-name`, title), note),
    !blind && absences.map(absence),
    body,
    footer,
  );
  if (source.stored) node.drawn = textOf(source).then(fill, (error) => body.append(el("p.caution", error.message)));
  else fill(source.text);
  return revealable(id, node, async (place) => {
    await node.drawn;
    doc.hit = place?.end > place?.start ? place : null;
    view?.draw();
  });
}

function blocksView(doc, blocks) {
  const views = blocks.map(({ start, end }) => textView(doc, start, end));
  const picture = (one) => el("figure", pictureOf(one), el("figcaption", one.name));
  const block = ({ kind, label, start, end, pictures }, index) => {
    const content = [end > start && views[index].node, pictures.map(picture)];
    if (kind === "reasoning" || (kind === "pictures" && label)) {
      return el(`details.block.${kind}`, el("summary", label), content);
    }
    return el(`div.block.${kind}`, label && el("p.label", label), content);
  };
  return viewOfAll(el("div", blocks.map(block)), views);
}

const badge = (number) => el("span.badge", String(number));
