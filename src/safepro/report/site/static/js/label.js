// Runs the Label page: chooses its screen, and carries out keys and clicks one at a time, in their order.
// An episode's name reveals its agent, so the address holds only a position and the labeller.
"use strict";

const DOUBLE_TAP_MS = 500;

let labelPage = null;
let labelSample = null;
let labelTurns = Promise.resolve();

// Drawing takes a turn too, so a key acts on the screen that the key before it led to.
function inTurn(action) {
  const done = labelTurns.then(action);
  labelTurns = done.catch(() => {});
  return done;
}

// A tab that stays open while the workflow runs again must not go on with the old file and criteria.
async function currentSample() {
  const now = await runScript("data/label_edition.js").catch(() => labelSample);
  if (!labelSample || now.edition !== labelSample.edition) {
    labelSample = new LabelSample(await runScript("data/to_label.js"));
  }
  return labelSample;
}

async function labelView(run, address) {
  const page = new LabelPage(run, address);
  await inTurn(() => (labelPage = page).draw());
  return { title: page.title, content: page.root };
}

class LabelPage {
  constructor(run, { item, query }) {
    Object.assign(this, { run, item, query, message: "" });
    this.root = el("div.labelling", { tabindex: -1 }, el("div"), el("div"), el("div"));
  }

  get isShown() {
    return this.root.isConnected && currentAddress().view === "label";
  }

  // Where it could be several people, nobody is assumed, and `book` is null until the address names one.
  async read() {
    this.sample = await currentSample();
    this.labellers = labellersOf(this.run, this.sample);
    const asked = this.query.get("by") ?? "";
    const isGood = this.labellers.includes(asked) || isLabellerName(asked);
    const name = isGood ? asked : this.labellers.length < 2 && (this.labellers[0] ?? unnamedLabeller());
    const book = name ? this.bookOf(name) : null;
    this.book = isGood || !book?.isFromAnotherBrowser ? book : null;
  }

  bookOf(name) {
    return new LabelBook(this.run, this.sample, name);
  }

  async draw() {
    await this.read();
    this.book?.rememberFile();
    const chosen = this.book && (this.item === "review" ? reviewScreen(this) : await episodeScreen(this));
    const { title, head, body = el("div"), foot = el("div") } = chosen || startScreen(this);
    const focused = document.activeElement.id;
    // A part that stays is left in the document, where it keeps its scroll positions.
    [head, body, foot].forEach((part, n) => this.root.children[n] === part || this.root.children[n].replaceWith(part));
    Object.assign(this, { title, message: "" });
    if (!this.isShown) return;
    document.title = `${title} · ${this.run.name}`;
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  }

  addressFor(item, facets = {}) {
    return addressOf("label", String(item), changed("", { by: this.book?.name, ...facets }));
  }

  // Steps between episodes share one history entry, so Back leaves the episodes.
  async go(item, facets = {}) {
    const address = this.addressFor(item, facets);
    if (Number(this.item) && Number(item)) history.replaceState(history.state, "", address);
    else history.pushState(null, "", address);
    ({ item: this.item, query: this.query } = currentAddress());
    await this.draw();
    if (!this.isShown) return;
    this.root.focus({ preventScroll: true });
    scrollTo(0, 0);
  }

  // The second click of a double click lands on whatever the first one brought up, so it does nothing.
  control(selector, { key, ...attributes }, action, ...content) {
    const onclick = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      const isSecondTap = event.pointerType === "touch" && event.timeStamp - this.clickedAt < DOUBLE_TAP_MS;
      if (event.detail > 1 || isSecondTap) return;
      this.clickedAt = event.timeStamp;
      inTurn(() => node.isConnected && action(event));
    };
    const all = { ...attributes, onclick };
    const node = key ? keyed(selector, key, all, content) : el(selector, all, content);
    return Object.assign(node, { action });
  }

  link(selector, key, item, facets, ...content) {
    const attributes = { key, href: this.addressFor(item, facets) };
    return this.control(selector, attributes, () => this.go(item, facets), content);
  }

  // `change` gets the labels as they are at the click, since another tab may have changed them.
  button(attributes, change, ...content) {
    const action = async () => {
      await this.read();
      change(this.book);
      await this.draw();
    };
    return this.control("button.button", { type: "button", ...attributes }, action, content);
  }

  saveButton() {
    const attributes = { key: "d", id: "save-labels", disabled: !this.book.having("label").length };
    return this.button(attributes, saveLabelFile, `Save ${labelFileName(this.book)}`);
  }
}

// Holding a key counts once. A key that comes while the next episode is loading waits for it.
function pressLabelKey(event) {
  const isTyping = event.target.matches("input:not([type=checkbox]), select, textarea");
  if (!labelPage?.isShown || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.repeat && event.key === "Enter") event.preventDefault();
  if (!/^[sujkdr]$/i.test(event.key)) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  const page = labelPage;
  const control = () => page.root.querySelector(`[aria-keyshortcuts="${event.key}" i]:not(:disabled)`);
  if (!event.repeat) inTurn(() => page.isShown && control()?.action?.(event));
}

addEventListener("keydown", pressLabelKey, { capture: true });
addEventListener("storage", ({ key }) => {
  const isOurs = () => labelPage?.isShown && (key === null || key.startsWith(labelPrefix(labelPage.run)));
  inTurn(() => isOurs() && labelPage.draw());
});
addEventListener("focus", () =>
  inTurn(async () => labelPage?.isShown && (await currentSample()) !== labelPage.sample && labelPage.draw()),
);
