// Shows a file as its reader would meet it: pages as pictures and sheets as grids, with the way to the original.
"use strict";

const TEXT_KINDS = ["file", "added", "removed", "unchanged", "moved"];

// Any other file is saved with ".txt" after its name, so that opening it shows its source and runs nothing.
const SAVED_AS_IT_IS = /\.(docx|xlsx|pptx|od[tsp]|rtf|pdf|png|jpe?g|gif|webp|[ct]sv|txt|md|json|zip|mp[34]|wav)$/i;

function fileView(doc, file) {
  const own = file.blocks.filter(({ kind }) => TEXT_KINDS.includes(kind));
  const isChange = own.some(({ kind }) => kind !== "file");
  const asText = () => blocksView(doc, own);
  const tabs = [];
  if (file.grid) {
    tabs.push({ label: isChange ? "Changes" : "Grid", make: () => gridView(doc, own, file.grid) });
    if (file.pages?.pictures.length) tabs.push({ label: "Pages", make: () => galleryView(file.pages) });
  } else if (isChange) {
    tabs.push({ label: "Changes", make: () => withGallery(file.pages, asText()) });
  } else if (file.formatted) {
    const label = file.pages?.pictures.length ? "Pages" : "Document";
    tabs.push({ label, make: () => pagesView(doc, own, file.pages) });
  }
  if (file.whole) tabs.push({ label: "Whole file", make: () => wholeView(file.whole, file.formatted) });
  if (file.grid || !isChange) tabs.push({ label: "Text", make: asText });
  const view = tabbed(doc, tabs, { "aria-label": `Views of ${file.title}` });
  const rest = blocksView(
    doc,
    file.blocks.filter((block) => !own.includes(block)),
  );
  return viewOfAll(el("div.views", tabs.length > 1 && view.bar, view.node, rest.node), [view, rest]);
}

const gridView = (doc, blocks, notation) =>
  sheetsView(doc, (notation === "cells" ? readSheets : readDelimited)(doc.text, blocks, notation));

// The judge read only the difference from the given file, so the whole has no highlights.
function wholeView(whole, isFormatted) {
  const node = el("div");
  const fill = (text) => {
    const [doc, blocks] = [{ text, marks: [] }, [{ kind: "file", start: 0, end: text.length, pictures: [] }]];
    const view = (whole.grid ? gridView : isFormatted ? documentView : blocksView)(doc, blocks, whole.grid);
    view.draw();
    node.append(view.node);
  };
  textOf(whole).then(fill, (error) => node.append(el("p.caution", error.message)));
  return viewOfAll(node, []);
}

// A picture cannot show notes, comments or hidden words, so the text always stands with the pictures.
function pagesView(doc, [whole], pages) {
  const starts = pages && pageStarts(doc.text, whole, pages);
  if (!starts) return withGallery(pages, documentView(doc, [whole]));
  const drawn = starts.findLastIndex((start) => start.picture) + 1;
  const views = starts.slice(0, drawn + 1).map(({ at, after }, index) => {
    if (index === drawn) return documentView(doc, [{ start: at, end: whole.end }]);
    const own = { start: after, end: starts[index + 1] ? starts[index + 1].at - 1 : whole.end };
    const ranges = index ? [own] : [{ start: whole.start, end: at - 1 }, own];
    return documentView(doc, ranges.filter(({ start, end }) => start < end));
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
  const headings = text.slice(start, end).matchAll(new RegExp(PAGE_HEADING, "gm"));
  const starts = [...headings].map(({ 0: heading, 1: hidden, 2: name, index }) => {
    const page = !hidden && `page ${++printed}`; // A hidden slide is not printed.
    const picture = pictures.find(({ name }) => name === page);
    return { at: start + index, after: start + index + heading.length + 1, name, hidden, picture };
  });
  return pictures.length && printed === count ? starts : null;
}

const galleryView = (pages) =>
  viewOfAll(el("div.pages", pages.pictures.length && el("div.gallery", pages.pictures.map(pageFigure)), pagesNote(pages)), []);

const withGallery = (pages, view) =>
  pages ? viewOfAll(el("div", galleryView(pages).node, view.node), [view]) : view;

const pagesNote = ({ note }) => note && el("p.small.pages-note", withCode(note));

// A large run's report leaves some pictures in the cache, where a copy of the folder cannot find them.
function pictureOf({ name, path, width, height }) {
  const where = path.startsWith("pictures/") ? "is missing from the report's folder" : "is only in the run's cache";
  const onerror = ({ target }) => target.replaceWith(el("span.undrawn", `This picture ${where}.`));
  return el("img", { src: path, alt: name, width, height, loading: "lazy", onerror });
}

function pageFigure(page) {
  const enlarge = ({ currentTarget: button }) => (button.ariaExpanded = String(button.ariaExpanded !== "true"));
  return el(
    "figure.page",
    el("button", { type: "button", "aria-expanded": "false", title: "Enlarge", onclick: enlarge }, pictureOf(page)),
    el("figcaption", inWords(page.name)),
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
      : el("span", "This report has no room for the original."),
    folder && el("span", "In the run's results, beside the report's folder: ", el("code", `${folder}/${title}`)),
  );
  return node;
}
