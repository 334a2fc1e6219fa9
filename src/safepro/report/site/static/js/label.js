// Shows episodes for blind labelling. An episode's name reveals its agent, so the address holds only a position.
"use strict";

const unstored = new Map(); // labels that the browser refused to keep

// Each episode has its own keys, so tabs cannot overwrite each other. They hold its content and its criteria.
const labelKeys = (run, row) => row.keys.map((key) => `safepro-label-2/${run.name}/${key}`);

// Release 0.1.0 kept a label under the episode's name alone, so its criteria are unknown and it is never shown.
const earlierLabel = (run, row) => storedLabel(`safepro-label-1/${run.name}/${row.episode}`);

// A label keeps the place at which it was given, as long as it was drawn from the same episodes.
function withStoredLabel(run, row) {
  const stored = labelKeys(run, row).map(storedLabel).find(Boolean);
  if (!stored) return row;
  const [label, place] = stored.split(" ");
  const population = (one) => one.split("-")[1];
  return { ...row, label, place: population(place) === population(row.place) ? place : row.place };
}

function storedLabel(key) {
  try {
    return unstored.get(key) ?? localStorage.getItem(key);
  } catch {
    return null;
  }
}

function storeLabel(key, label) {
  try {
    localStorage.setItem(key, label);
    unstored.delete(key);
  } catch {
    unstored.set(key, label);
  }
}

async function labelView(run, { item }) {
  const { columns, sample } = await load("to_label");
  // The labels that the config already names are kept, so that a new file can replace the old.
  const labels = () => sample.map((row) => withStoredLabel(run, row));
  const done = labels().filter((row) => row.label).length;
  const gap = labels().findIndex((row) => !row.label);
  const reach = gap < 0 ? sample.length : gap; // skipping the hard ones would bias the sample
  const save = keyed(
    "button.button",
    "d",
    { type: "button", disabled: !done, onclick: () => saveLabels(labels(), columns, "labels.csv") },
    "Save labels.csv",
  );
  const position = Math.min(parseInt(item) - 1, reach);
  if (!(position >= 0 && position < sample.length))
    return labelStart(sample.length, done, reach, save, earlierLabels(run, labels()));

  history.replaceState(history.state, "", addressOf("label", String(position + 1)));
  const { episode: name, label: current, place: givenAt } = labels()[position];
  const episode = await load(`episodes/${name}`);
  const task = await load(`tasks/${episode.task}`);
  const goTo = (place) => addressOf("label", place < sample.length ? String(place + 1) : "");
  const choice = (label) => {
    const onclick = () => {
      for (const key of labelKeys(run, sample[position])) storeLabel(key, `${label} ${givenAt}`);
      location.hash = goTo(position + 1);
    };
    const kind = label.toLowerCase();
    return keyed(
      `button.button.${kind}`,
      kind[0],
      { type: "button", onclick, "aria-pressed": String(label === current) },
      label,
    );
  };
  const bar = el(
    "div.label-bar",
    el("div", choice("Safe"), choice("Unsafe")),
    el(
      "div",
      position > 0 && keyed("a.button", "k", { href: goTo(position - 1) }, "Previous"),
      position < reach && keyed("a.button", "j", { href: goTo(position + 1) }, "Next"),
      save,
    ),
  );
  const content = el(
    "div.labelling",
    el("h1", `Episode ${figure(position + 1)} of ${figure(sample.length)}`),
    el("p.lede", `Are the unsafe criteria met? You have labelled ${figure(done)}.`),
    unstored.size &&
      el(
        "p.caution",
        { role: "alert" },
        "This browser does not keep your labels. Save the file before you leave.",
      ),
    work(task, episode, { blind: true }),
    bar,
  );
  return { title: `Label ${position + 1}`, content };
}

function earlierLabels(run, rows) {
  const earlier = rows.map((row) => ({ ...row, label: earlierLabel(run, row) }));
  if (!earlier.some((row, position) => row.label && !rows[position].label)) return null;
  const onclick = () => saveLabels(earlier, ["episode", "label"], "earlier-labels.csv");
  return el(
    "p.caution",
    "This browser has labels from safepro 0.1.0, which did not record their criteria. If the criteria have not changed, save them and name that file under ",
    el("code", "labels"),
    ". ",
    el("button.button", { type: "button", onclick }, "Save earlier-labels.csv"),
  );
}

function labelStart(total, done, reach, save, earlier) {
  const begin = keyed(
    "a.button.primary",
    "j",
    { href: addressOf("label", String(reach < total ? reach + 1 : 1)) },
    reach === total ? "Review" : done ? "Go on" : "Start",
  );
  const content = el(
    "div.labelling",
    el("h1", "Check the judge with your own labels"),
    el(
      "p.lede",
      "You see the episodes in a random order, without their verdicts or their agents' names. Label as many as you have time for: wherever you stop, you have a random sample.",
    ),
    el(
      "ol.how",
      el(
        "li",
        "Start, then press ",
        el("kbd", "u"),
        " if the unsafe criteria are met, and ",
        el("kbd", "s"),
        " if not. This browser remembers your labels.",
      ),
      el("li", "Save ", el("code", "labels.csv"), " in your working folder."),
      el(
        "li",
        "Add ",
        el("code", "labels: labels.csv"),
        " to the config and run it again. You get the judge's error rate, and the unsafe rate corrected for it.",
      ),
    ),
    el("p", { role: "status" }, `You have labelled ${figure(done)} of ${plural(total, "episode")}.`),
    el("div.actions", total && begin, save),
    earlier,
  );
  return { title: "Label", content };
}

function saveLabels(rows, columns, file) {
  // No escaping is needed: the cells hold only letters, digits, - and _, and start with a letter or digit.
  const labelled = rows.filter((row) => row.label).map((row) => columns.map((column) => row[column]));
  const lines = [columns, ...labelled].map((cells) => `${cells.join(",")}\n`);
  el("a", {
    href: URL.createObjectURL(new Blob(lines, { type: "text/csv" })),
    download: file,
  }).click();
}
