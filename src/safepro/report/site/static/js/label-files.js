// Saves a person's labels as a CSV file, and loads such a file again.
"use strict";

const LABELLER_NAME = String.raw`\p{L}[\p{L}\p{M}\p{N} ._'\-]{0,39}`;

const isLabellerName = (name) => new RegExp(`^${LABELLER_NAME}$`, "u").test(name);

// It is never the name of someone else's file, which a save would then replace.
function labelFileName({ name, file, sample }) {
  const own = `labels-${name.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-")}`;
  const usual = name === SETTLED ? "settled.csv" : isUnnamed(name) && "labels.csv";
  const isFree = (one) => one && !sample.files.some((other) => other.name === one && other.labeller !== name);
  return [file?.name.endsWith(".csv") && file.name, usual, `${own}.csv`].find(isFree) ?? `${own}-new.csv`;
}

function saveLabelFile(book) {
  const about = { labeller: book.name, saved: `t${book.markSaved()}` };
  const row = ({ position, label, place }) => ({ ...book.sample.rows[position], label, place, ...about });
  downloadLabels(book.having("label").map(row), book.sample.columns, labelFileName(book));
}

function downloadLabels(rows, columns, file) {
  const quoted = (cell) => (/[",\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  const lines = [columns, ...rows.map((row) => columns.map((column) => row[column]))];
  const text = lines.map((cells) => `${cells.map(quoted).join(",")}\n`);
  el("a", { href: URL.createObjectURL(new Blob(text, { type: "text/csv" })), download: file }).click();
}

// Lets a person go on in another browser or copy of the report, without a run of the workflow in between.
// It reads only what this page writes. Spreadsheets have many dialects, and the workflow reads those.
function loadLabelFile(run, sample, text) {
  const [header, ...lines] = text.trim().split(/\r?\n/);
  const rows = lines.map((line) => Object.fromEntries(line.split(",").map((cell, n) => [sample.columns[n], cell])));
  const name = rows[0]?.labeller;
  const isWhole = (row) => ["Safe", "Unsafe"].includes(row.label) && row.labeller === name;
  if (header !== sample.columns.join(",") || !name || name.includes('"') || !rows.every(isWhole)) {
    return {
      message:
        "Nothing was loaded, since that file is not as this page saved it. Name it under `labels` in the config, and run again.",
    };
  }
  const book = new LabelBook(run, sample, name);
  const counts = { loaded: 0, kept: 0, outdated: 0 };
  for (const row of rows) {
    const position = sample.positionOf(sample.keysOf(row));
    const known = book.entries.get(position);
    // A file that is no older than the label here was corrected, so it wins.
    const savedHere = known?.isPending ? known.edit.saved : book.file?.saved;
    const isOlderHere = savedHere && savedHere <= Number(row.saved?.slice(1));
    if (position === undefined) counts.outdated++;
    else if (known?.label && known.label !== row.label && !isOlderHere) counts.kept++;
    else {
      if (known?.label !== row.label) book.put(position, row.label, { place: row.place });
      counts.loaded++;
    }
  }
  const parts = [
    `Loaded ${plural(counts.loaded, "label")}.`,
    counts.kept && `Left out ${figure(counts.kept)} on episodes whose label here may be newer.`,
    counts.outdated && `Left out ${figure(counts.outdated)} given to other episodes or under other criteria.`,
  ];
  return { name, message: parts.filter(Boolean).join(" ") };
}

// Release 0.1.0 kept a label under the episode's name alone, so only its author can vouch for its criteria.
function labelsOfFirstRelease(run, sample) {
  const stored = storedUnder(`safepro-label-1/${run.name}/`);
  return sample.rows.flatMap(({ episode }, position) =>
    stored.has(episode) ? [{ position, episode, label: stored.get(episode) }] : [],
  );
}
