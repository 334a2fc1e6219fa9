// Keeps one person's labels: those in their file, and the edits that they have made in this browser.
"use strict";

const SETTLED = "settled"; // stands in for a person's name on the labels that settle disagreements

const unstored = new Map(); // what the browser refused to keep

function storeRecord(key, record) {
  const text = JSON.stringify(record);
  try {
    localStorage.setItem(key, text);
    unstored.delete(key);
  } catch {
    unstored.set(key, text);
  }
}

// Returns the stored text under each key that has this prefix, by the rest of the key.
function storedUnder(prefix) {
  let keys = [];
  try {
    keys = Object.keys(localStorage);
  } catch {
    // Storage is switched off, so `unstored` has everything.
  }
  const mine = [...keys, ...unstored.keys()].filter((key) => key.startsWith(prefix));
  return new Map(mine.map((key) => [key.slice(prefix.length), unstored.get(key) ?? localStorage.getItem(key)]));
}

const labelPrefix = (run) => `safepro-label-3/${run.name}/`;

// The episodes in the order to label them. A label finds its episode by a key that holds the content and the
// criteria. The key survives added tasks, and the alias a renamed agent or condition.
class LabelSample {
  constructor(data) {
    Object.assign(this, data);
    this.aliases = new Map(data.aliases);
    this.disputes = new Map(data.disputes);
    this.positions = new Map();
    this.rows = data.rows.map(([episode, content, criteria, slot, place, task], position) => {
      const row = { episode, content, criteria, slot, place, task };
      for (const key of Object.values(this.keysOf(row))) this.positions.set(key, position);
      return row;
    });
  }

  keysOf({ episode, content, criteria, slot }) {
    const [group, trial] = slot.split("-");
    const what = `${content || episode}/${criteria}/${trial}`;
    return { key: `${what}/${group}`, alias: `${what}/${this.aliases.get(group) ?? group}` };
  }

  positionOf({ key, alias }) {
    return this.positions.get(key) ?? this.positions.get(alias);
  }
}

// An edit has a storage key of its own, so that tabs cannot overwrite each other. None is ever deleted.
//   label     "Safe", "Unsafe", or null if it was cleared
//   cleared   the label that was cleared
//   replaces  the labels that a file may hold without contradicting this edit, since they came before it
//   base      the label that the last save before this edit held, and the time of that save
//   version   the version of the file at the time
//   saved     the time of the first save that held it. A file has the time of its save in a column.
//   hasty     it was given before the episode could have been read
//   missed    files saved from this time on lack it only because their run lacked its episode or its criteria
class LabelBook {
  constructor(run, sample, name) {
    Object.assign(this, { sample, name, prefix: `${labelPrefix(run)}${encodeURIComponent(name)}/` });
    const stored = storedUnder(this.prefix);
    const read = (key) => JSON.parse(stored.get(key) ?? "null");
    this.saves = read("saves") ?? [];
    this.named = sample.files.find((file) => file.labeller === name);
    const remembered = read("file");
    this.file = this.named ? this.#withKeys(this.named) : remembered;
    this.isRemembered = this.file?.version === remembered?.version;

    const inFile = new Map(this.file?.labels.map((one) => [sample.positionOf(one), one]));
    const edits = new Map();
    const all = [...stored.keys()].filter((key) => key.startsWith("edit/")).map(read);
    for (const edit of all.sort((a, b) => a.at - b.at)) edits.set(sample.positionOf(edit), edit);
    this.elsewhere = this.#elsewhere(all, remembered);
    this.outdated = this.elsewhere.filter((edit) => edit.label).length;
    this.latest = all.at(-1)?.at ?? 0;

    const positions = [...new Set([...inFile.keys(), ...edits.keys()])].filter((one) => one !== undefined);
    this.entries = new Map(
      positions.sort((a, b) => a - b).map((one) => [one, this.#entry(one, inFile.get(one), edits.get(one))]),
    );
  }

  #withKeys(file) {
    const record = ([position, label]) => {
      const row = this.sample.rows[position];
      return { ...this.sample.keysOf(row), label, place: row.place };
    };
    return { ...file, labels: file.labels.map(record) };
  }

  // The labels that have no episode in this run, each as an edit that holds the last file's correction of it.
  #elsewhere(edits, file) {
    const isElsewhere = (one) => this.sample.positionOf(one) === undefined;
    const filed = file?.labels.filter(isElsewhere) ?? [];
    const byEitherKey = new Map(filed.flatMap((one) => [one.key, one.alias].map((key) => [key, one])));
    const asNew = { cleared: null, hasty: false, replaces: [] };
    const fromFile = (one, label) => ({ at: 0, ...one, ...asNew, label, saved: file.saved });
    const unedited = new Set(filed);
    const corrected = edits.filter(isElsewhere).map((edit) => {
      const row = byEitherKey.get(edit.key) ?? byEitherKey.get(edit.alias);
      const inFile = row?.label ?? null;
      unedited.delete(row);
      return this.#winner(asOf(file, inFile, edit), inFile, file) === "file" ? fromFile(edit, inFile) : edit;
    });
    return [...corrected, ...[...unedited].map((one) => fromFile(one, one.label))];
  }

  // A file of this run cannot hold those labels, and must not be taken to have removed them.
  #keepElsewhere(fileSaved) {
    for (const edit of this.elsewhere) {
      const missed = edit.missed ?? (fileSaved && fileSaved >= edit.saved ? fileSaved : undefined);
      const replaces = [...new Set([...edit.replaces, null])];
      storeRecord(`${this.prefix}edit/${edit.key}`, missed ? { ...edit, missed, replaces, base: false } : edit);
    }
  }

  // If `labels` is later taken out of the config, the file's corrections must still outrank older edits.
  rememberFile() {
    if (this.isRemembered) return;
    this.#keepElsewhere(this.file.saved);
    storeRecord(`${this.prefix}file`, this.file);
  }

  #entry(position, filed, stored) {
    const inFile = filed?.label ?? null;
    const edit = stored && asOf(this.file, inFile, stored);
    const winner = edit && this.#winner(edit, inFile, this.file);
    const stands = winner === "edit" || winner === "both";
    // A label keeps the place at which it was given, as long as it was drawn from the same episodes.
    const [given, now] = [(edit ?? filed).place, this.sample.rows[position].place];
    return {
      position,
      edit,
      inFile,
      label: stands ? edit.label : inFile,
      place: given.split("-")[1] === now.split("-")[1] ? given : now,
      isPending: winner === "edit",
      isUnsaved: winner === "edit" && !edit.saved,
      isConflict: winner === "neither",
      isHasty: stands && edit.hasty,
      cleared: stands && edit.cleared,
    };
  }

  // The later of the file and the edit wins. Where that cannot be told, the person is asked.
  #winner(edit, inFile, file) {
    const { saved = 0, version = "" } = file ?? {};
    if (edit.label === inFile) return "both";
    if (!file || edit.version === version) return "edit";
    const mayHaveHeldIt = edit.saved && !(saved && saved < edit.saved);
    if (mayHaveHeldIt) return this.saves.includes(saved) ? "file" : "neither";
    const heldBase = edit.base && saved >= edit.base.saved && this.saves.includes(saved);
    return (heldBase ? [edit.base.label] : edit.replaces).includes(inFile) ? "edit" : "neither";
  }

  // The report may have been sent to a second labeller, who must not go on under the first one's name.
  get isFromAnotherBrowser() {
    return Boolean(this.named?.saved) && !this.saves.length && !this.having("edit").length;
  }

  labelAt(position) {
    return this.entries.get(position)?.label ?? null;
  }

  having(property) {
    return [...this.entries.values()].filter((entry) => entry[property]);
  }

  // The first episode that is still to label, or undefined. Skipping the hard ones would bias the sample.
  firstOpen() {
    const positions = this.name === SETTLED ? this.sample.disputes.keys() : this.sample.rows.keys();
    for (const position of positions) if (!this.labelAt(position)) return position;
  }

  // A book is a snapshot, so make a new one to see what this stores.
  put(position, label, more = {}) {
    const { edit, inFile = null, label: before, isPending, place } = this.entries.get(position) ?? {};
    const row = this.sample.rows[position];
    const earlier = isPending ? [...edit.replaces, ...(edit.saved ? [edit.label] : [])] : [];
    const leavesSave = isPending && edit.saved && label !== before;
    const record = {
      ...this.sample.keysOf(row),
      label,
      cleared: label ? null : before,
      place: place ?? row.place,
      replaces: [...new Set([inFile, ...earlier])],
      base: leavesSave ? { label: edit.label, saved: edit.saved } : isPending && edit.base,
      version: this.file?.version ?? "",
      saved: isPending && label === before ? edit.saved : 0,
      at: Math.max(Date.now(), this.latest + 1),
      ...more,
    };
    storeRecord(`${this.prefix}edit/${record.key}`, record);
  }

  // Notes that every label now goes into a file, and returns the time that the file is to carry.
  markSaved() {
    const saved = Math.max(Date.now(), ...[...this.saves, this.file?.saved ?? 0].map((time) => time + 1));
    storeRecord(`${this.prefix}saves`, [...this.saves, saved]);
    this.#keepElsewhere(saved);
    for (const { position, edit, label, isConflict } of this.having("edit")) {
      if (isConflict) continue;
      if (edit.label !== label) this.put(position, label, { saved });
      else if (!edit.saved || edit.missed) {
        storeRecord(`${this.prefix}edit/${edit.key}`, { ...edit, saved, missed: undefined });
      }
    }
    return saved;
  }
}

// An edit that the file could not hold is unsaved again, whichever earlier file had it.
function asOf(file, inFile, edit) {
  const wasMissed = edit.missed && !inFile && (!file || file.saved >= edit.missed);
  return wasMissed ? { ...edit, saved: 0 } : edit;
}

// Everyone who has a file in the config or labels in this browser.
function labellersOf(run, sample) {
  const stored = [...storedUnder(labelPrefix(run)).keys()].map((key) => decodeURIComponent(key.split("/")[0]));
  const names = new Set([...sample.files.map((file) => file.labeller), ...stored.sort()]);
  return [...names].filter((name) => name !== SETTLED);
}

// Someone who gives no name gets one by chance, so that no other person's file is ever taken for theirs.
function unnamedLabeller() {
  const key = "safepro-unnamed-labeller-1";
  const name = JSON.parse(storedUnder(key).get("") ?? "null");
  if (name) return name;
  storeRecord(key, `unnamed-${crypto.getRandomValues(new Uint32Array(1))[0].toString(36)}`);
  return unnamedLabeller();
}

const isUnnamed = (name) => name.startsWith("unnamed-");

function storageWorks() {
  const key = "safepro-probe";
  try {
    localStorage.setItem(key, key.repeat(40)); // about the size of an edit
    localStorage.removeItem(key);
    return !unstored.size;
  } catch {
    return false;
  }
}

addEventListener("beforeunload", (event) => {
  const atRisk = ([key, text]) => key.includes("/edit/") && !JSON.parse(text).saved;
  if ([...unstored].some(atRisk)) event.preventDefault();
});
