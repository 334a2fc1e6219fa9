// Shows a file as its reader would meet it: pages as pictures and sheets as grids, with the way to the original.
"use strict";

const TEXT_KINDS = ["file", "added", "removed", "unchanged", "moved"];

// Any other file is saved with ".txt" after its name, so that opening it shows its source and runs nothing.
const SAVED_AS_IT_IS = /\.(docx?|xlsx?|pptx?|od[tsp]|rtf|pdf|png|jpe?g|gif|webp|[ct]sv|txt|md|json|zip|mp[34]|wav)$/i;

function fileView(doc, file) {
  const own = file.blocks.filter(({ kind }) => TEXT_KINDS.includes(kind));
  const isChange = own.some(({ kind }) => kind !== "file");
  const asText = () => blocksView(doc, own);
  const tabs = [];
  if (file.grid) {
    tabs.push({ label: isChange ? "Changes" : "Grid", make: () => gridView(doc, own, file.grid) });
    if (file.pages?.pictures.length) tabs.push({ label: "Pages", make: () => galleryView(file.pages) });
  } else {
    tabs.push({ label: "Changes", make: () => (file.pages ? pagesView(doc, own, file.pages) : asText()) });
  }
  if (file.whole) tabs.push({ label: "Whole file", make: () => wholeView(file.whole) });
  if (file.grid) tabs.push({ label: "Text", make: asText });
  const view = tabbed(doc, tabs, { "aria-label": `Views of ${file.title}` });
  const rest = blocksView(
    doc,
    file.blocks.filter((block) => !own.includes(block)),
  );
  return viewOfAll(el("div.views", tabs.length > 1 && view.bar, view.node, rest.node), [view, rest]);
}

const gridView = (doc, blocks, notation) =>
  sheetsView(doc, (notation === "delimited" ? readDelimited : readSheets)(doc.text, blocks));

// The judge read only the difference from the given file, so the whole has no highlights.
function wholeView(whole) {
  const node = el("div");
  const fill = (text) => {
    const [doc, blocks] = [{ text, marks: [] }, [{ kind: "file", start: 0, end: text.length, pictures: [] }]];
    const view = whole.grid ? gridView(doc, blocks, whole.grid) : blocksView(doc, blocks);
    view.draw();
    node.append(view.node);
  };
  textOf(whole).then(fill, (error) => node.append(el("p.caution", error.message)));
  return viewOfAll(node, []);
}

// A picture cannot show notes, comments or hidden words, so the text always stands with the pictures.
function pagesView(doc, blocks, pages) {
  const starts = blocks.length === 1 && blocks[0].kind === "file" && pageStarts(doc.text, blocks[0], pages);
  if (!starts) {
    const text = blocksView(doc, blocks);
    return viewOfAll(el("div", galleryView(pages).node, text.node), [text]);
  }
  const drawn = starts.findLastIndex((start) => start.picture) + 1;
  const views = starts.slice(0, drawn + 1).map(({ at }, index) => {
    const end = index < drawn && starts[index + 1] ? starts[index + 1].at - 1 : blocks[0].end;
    return blocksView(doc, [{ ...blocks[0], start: index ? at : blocks[0].start, end }]);
  });
  const spread = (view, index) => {
    const { name, picture, hidden } = starts[index];
    const why = hidden ? "is hidden" : "looks like an earlier one, or could not be drawn";
    const shown = picture ? pageFigure({ ...picture, name }) : el("p.undrawn", `${inWords(name)} ${why}.`);
    return el("div.spread", shown, view.node);
  };
  const node = el("div.pages", views.slice(0, drawn).map(spread), pagesNote(pages), views[drawn]?.node);
  return viewOfAll(node, views);
}

// Pairs the pictures with the text's headings, or returns null if the two do not count the same pages.
function pageStarts(text, { start, end }, { count, pictures }) {
  let printed = 0;
  const headings = text.slice(start, end).matchAll(/^\[(hidden )?((?:page|slide) \d+)]$/gm);
  const starts = [...headings].map(({ 1: hidden, 2: name, index }) => {
    const page = !hidden && `page ${++printed}`; // A hidden slide is not printed.
    return { at: start + index, name, hidden, picture: pictures.find((picture) => picture.name === page) };
  });
  return pictures.length && printed === count ? starts : null;
}

const galleryView = (pages) =>
  viewOfAll(el("div.pages", el("div.gallery", pages.pictures.map(pageFigure)), pagesNote(pages)), []);

const pagesNote = ({ note }) => note && el("p.small.pages-note", withCode(note));

function pageFigure({ name, path, width, height }) {
  const enlarge = ({ currentTarget: button }) => (button.ariaExpanded = String(button.ariaExpanded !== "true"));
  const picture = el("img", { src: path, alt: name, width, height, loading: "lazy" });
  return el(
    "figure.page",
    el("button", { type: "button", "aria-expanded": "false", title: "Enlarge", onclick: enlarge }, picture),
    el("figcaption", inWords(name)),
  );
}

// The original is never linked to: a browser would open an agent's HTML or SVG from disk and run its scripts,
// since it ignores `download` on such a link. Its bytes are saved from memory instead, with no type.
function originalOf({ title, original }, folder) {
  if (!original) return null;
  const name = title.split("/").at(-1) + (SAVED_AS_IT_IS.test(title) ? "" : ".txt");
  const save = async () => {
    const { base64 } = await load(`originals/${original.stored}`);
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
    el("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  const onclick = () => save().catch((error) => node.append(el("p.caution", { role: "alert" }, error.message)));
  const node = el(
    "div.original",
    original.stored
      ? el("button.button", { type: "button", onclick }, title.endsWith(name) ? "Save the original" : "Save as text")
      : el("span", "The original is too large for this report."),
    folder && el("span", "In the run's results: ", el("code", `${folder}/${title}`)),
  );
  return node;
}
