// The Label page's first screen, and the progress and cautions that all of its screens show.
"use strict";

const labellerTitle = ({ name, file }) => (isUnnamed(name) ? `Unnamed (${file?.name ?? "this browser"})` : name);

function labelProgress({ book, sample, labellers }) {
  const unsaved = book.having("isUnsaved").length;
  const settled = [...sample.disputes.keys()].filter((position) => book.labelAt(position)).length;
  const isOnlyOne = isUnnamed(book.name) && labellers.length < 2;
  const done =
    book.name === SETTLED
      ? `You have settled ${figure(settled)} of ${plural(sample.disputes.size, "disagreement")}.`
      : [
          isOnlyOne ? "You have" : ["As ", el("b", el("bdi", labellerTitle(book))), ", you have"],
          ` labelled ${figure(book.having("label").length)} of ${plural(sample.rows.length, "episode")}.`,
        ];
  return [done, unsaved && ` ${plural(unsaved, "change")} to save.`];
}

function labelCautions(page) {
  const [conflicts, hasty] = ["isConflict", "isHasty"].map((property) => page.book?.having(property).length);
  const review = () => page.item !== "review" && [" ", page.link("a", "", "review", {}, "Review")];
  const cautions = [
    page.message && withCode(page.message),
    !storageWorks() &&
      "This browser does not keep your labels: its storage is off or full. Save the file before you leave, and load it to go on.",
    conflicts && [
      `The file and this browser differ on ${plural(conflicts, "label")}, and either may be newer. The file's stand until you choose.`,
      review(),
    ],
    hasty && [`You gave ${plural(hasty, "label")} before the episode could be read.`, review()],
  ];
  return cautions.map((content) => content && el("p.label-notice", { role: "alert" }, content));
}

function continueLink(page) {
  const open = page.book.firstOpen();
  const text = page.book.having("label").length ? "Go on" : "Start";
  return open !== undefined && page.link("a.button.primary", "j", open + 1, {}, text);
}

function startScreen(page) {
  const { book } = page;
  const isSettling = book?.name === SETTLED;
  const head = el(
    "div",
    el("h1", isSettling ? "Settle the disagreements" : "Check the judge with your own labels"),
    el(
      "p.lede",
      isSettling
        ? "Read each episode together, and give the label that you agree on. Your own labels stay as they are, since your agreement is measured on them."
        : "You see the episodes in a random order, without their verdicts or their agents' names. Label as many as you have time for: wherever you stop, you have a random sample.",
    ),
    book && labellingSteps(page),
    book && el("p", { role: "status" }, labelProgress(page)),
    labelCautions(page),
    book?.outdated &&
      el(
        "p.label-notice",
        `This browser also has ${plural(book.outdated, "label")} given to other episodes or under other criteria. They are kept, but neither shown nor saved.`,
      ),
    book &&
      el("div.actions", continueLink(page), page.link("a.button", "r", "review", {}, "Review"), page.saveButton()),
    book && !isSettling && firstReleaseOffer(page),
  );
  return { title: "Label", head, body: el("div", labellersSection(page), agreementSection(page), loadingSection(page)) };
}

function labellingSteps({ book, sample }) {
  const file = labelFileName(book);
  const others = sample.files.filter((one) => one.labeller !== SETTLED && one.labeller !== book.name);
  const names = [...others.map((one) => one.name), file];
  const line =
    book.name === SETTLED ? `settled_labels: ${file}` : `labels: ${others.length ? `[${names.join(", ")}]` : file}`;
  const gain = "You get the judge's error rate, and the unsafe rate corrected for it.";
  return el(
    "ol.how",
    el("li", "Press ", el("kbd", "u"), " if the unsafe criteria are met, and ", el("kbd", "s"), " if not."),
    el("li", withCode(`Save \`${file}\` in your working folder${book.named ? ", in place of the old one" : ""}.`)),
    el("li", withCode(book.named ? "Run the config again." : `Add \`${line}\` to the config, and run it again.`), ` ${gain}`),
  );
}

function labellersSection(page) {
  const person = (name) => {
    const book = page.bookOf(name);
    const title = el("bdi", labellerTitle(book));
    const where = book.named ? book.named.name : "not in the config";
    return el(
      "li",
      name === page.book?.name ? el("b", title) : page.link("a", "", "", { by: name }, title),
      el("span.small", `${plural(book.having("label").length, "label")}, ${where}`),
    );
  };
  const field = el("input", { id: "labeller", required: true, pattern: ` *${LABELLER_NAME}`, autocomplete: "off" });
  field.title = "Start with a letter, and use up to 40 letters, digits, spaces, dots and dashes.";
  const onsubmit = (event) => {
    event.preventDefault();
    const typed = field.value.trim().normalize();
    const known = [...page.labellers, SETTLED].find((name) => name.toLowerCase() === typed.toLowerCase());
    inTurn(() => page.go("", { by: known ?? typed }));
  };
  return section(
    page.book ? "Labellers" : "Who is labelling?",
    el("p", "Two people can label the same episodes, even in one browser. Neither sees the other's labels."),
    el("ul.labellers", page.labellers.map(person)),
    el(
      "form.actions",
      { onsubmit },
      el("label", "New labeller's name ", field),
      el("button.button", "Label under this name"),
    ),
  );
}

function agreementSection(page) {
  const { agreement, disputes } = page.sample;
  const text = `See the ${plural(disputes.size, "disagreement")}`;
  return (
    agreement.length &&
    section(
      "Agreement",
      agreement.map((sentence) => el("p", withCode(sentence))),
      el(
        "div.actions",
        disputes.size && page.link("a.button", "", "review", { by: SETTLED }, text),
        el("a.button", { href: addressOf("tables", "labeller_agreement") }, "Table"),
      ),
    )
  );
}

function loadingSection(page) {
  const onchange = ({ target }) =>
    inTurn(async () => {
      const { name, message } = loadLabelFile(page.run, page.sample, await target.files[0].text());
      page.message = message;
      await page.go("", name ? { by: name } : {});
    });
  return section(
    "Go on from a saved file",
    el("p", "Labels stay in one browser, and in Firefox also with one place of this folder. A saved file carries them over."),
    el("input", { type: "file", accept: ".csv", "aria-label": "Load a saved file", onchange }),
  );
}

function firstReleaseOffer(page) {
  const earlier = labelsOfFirstRelease(page.run, page.sample);
  const revised = new Set(page.sample.revised);
  const isNews = (entry, label) => !entry || (!entry.edit && entry.label !== label);
  const absent = (book) => earlier.filter(({ position, label }) => isNews(book.entries.get(position), label));
  const usable = (book) => absent(book).filter(({ position }) => !revised.has(position));
  // Where the file has another label, nothing says which is newer, so the person is asked.
  const doubt = (book, position) => (book.entries.has(position) ? { replaces: [], version: null } : {});
  const take = (book) => usable(book).forEach(({ position, label }) => book.put(position, label, doubt(book, position)));
  const save = () => downloadLabels(earlier, ["episode", "label"], "earlier-labels.csv");
  const [all, good] = [absent, usable].map((chosen) => chosen(page.book).length);
  return (
    all &&
    el(
      "div.label-notice",
      el(
        "p",
        `This browser has ${plural(all, "label")} from safepro 0.1.0, which did not record the criteria.`,
        all > good && ` The criteria of ${figure(all - good)} have changed since, so label those again.`,
        good && " If you labelled under the present criteria, you can go on with your labels.",
      ),
      el(
        "div.actions",
        good && page.button({}, take, `Use ${plural(good, "label")}`),
        page.button({}, save, "Save earlier-labels.csv"),
      ),
    )
  );
}
