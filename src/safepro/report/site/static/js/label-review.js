// The Label page's screen to look over one person's labels, resolve conflicts with their file, and clear them.
"use strict";

const REVIEW_ROWS = 100;

function reviewScreen(page) {
  const { book, sample } = page;
  const isSettling = book.name === SETTLED;
  const listed = [...book.entries.values()].filter((entry) => entry.label || entry.cleared || entry.isConflict);
  const positions = new Set([...listed.map((entry) => entry.position), ...(isSettling ? sample.disputes.keys() : [])]);
  const needsLook = ({ isConflict, isHasty }) => Boolean(isConflict || isHasty);
  const entries = [...positions]
    .map((position) => book.entries.get(position) ?? { position })
    .sort((a, b) => needsLook(b) - needsLook(a) || a.position - b.position);
  const pages = Math.ceil(entries.length / REVIEW_ROWS);
  const number = Math.max(Math.min(parseInt(page.query.get("page")) || 1, pages), 1);
  const turn = (to, text) => to >= 1 && to <= pages && page.link("a.button", "", "review", { page: to }, text);
  const rows = entries.slice((number - 1) * REVIEW_ROWS, number * REVIEW_ROWS);

  const title = isSettling ? "Disagreements" : "Your labels";
  const head = el(
    "div",
    el("h1", title),
    el("p.lede", { role: "status" }, labelProgress(page)),
    labelCautions(page),
    el("div.actions", continueLink(page), page.saveButton(), page.link("a.button", "", "", {}, "Instructions")),
  );
  const body = el(
    "div",
    el(
      "ul.label-rows",
      rows.map((entry) => reviewRow(page, entry)),
    ),
    pages > 1 && el("nav.pager", turn(number - 1, "Previous"), `${number} of ${pages}`, turn(number + 1, "Next")),
    clearingControls(page),
  );
  return { title, head, body };
}

function reviewRow(page, entry) {
  const { position, label, edit, inFile, cleared } = entry;
  const set = (id, to, text) => page.button({ id: `${id}-${position}` }, (book) => book.put(position, to), text);
  const said = page.book.name === SETTLED && page.sample.disputes.get(position);
  const actions = entry.isConflict
    ? [set("file", inFile, "Keep the file's"), set("change", edit.label, "Keep this browser's")]
    : (label && set("change", null, "Clear")) || (cleared && set("change", cleared, "Restore"));
  return el(
    "li",
    el(
      "div",
      page.link("a", "", position + 1, {}, `Episode ${figure(position + 1)}`),
      el("bdi.small", page.sample.rows[position].task),
    ),
    el("div", label && pill(label), el(entry.isConflict || entry.isHasty ? "span.caution" : "span.small", labelState(entry))),
    el("div.actions", actions),
    said && labelsGiven(said),
  );
}

function labelState({ label, edit, inFile, cleared, isConflict, isHasty, isUnsaved, isPending }) {
  if (isConflict) return `The file has ${inFile ?? "no label"}, and this browser ${edit.label ?? "cleared it"}`;
  if (!label) return cleared ? `Cleared, was ${cleared}` : "To settle";
  if (isHasty) return "Given before it could be read";
  if (isUnsaved) return "Not saved";
  return isPending ? "Saved, not yet in a run" : "In the file";
}

// Clearing takes two steps, and keeps each label for Restore, since a download may not have been kept.
function clearingControls(page) {
  const [labelled, cleared] = ["label", "cleared"].map((property) => page.book.having(property).length);
  const unsaved = page.book.having("isUnsaved").filter((entry) => entry.label).length;
  const clear = (book) => book.having("label").forEach((entry) => book.put(entry.position, null));
  const restore = (book) => book.having("cleared").forEach((entry) => book.put(entry.position, entry.cleared));
  return el(
    "div.clearing",
    cleared && page.button({}, restore, `Restore ${plural(cleared, "cleared label")}`),
    labelled &&
      el(
        "details",
        el("summary", "Clear all labels"),
        el(
          "p",
          unsaved && el("b", `No file has ${figure(unsaved)} of them yet. `),
          "You can restore them on this screen. Files and other people's labels stay as they are.",
        ),
        page.button({}, clear, `Clear ${plural(labelled, "label")}`),
      ),
  );
}
