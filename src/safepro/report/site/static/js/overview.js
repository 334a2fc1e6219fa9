// Shows the answer, what it rests on and three unsafe cases. The figures have a page of their own.
"use strict";

function overview(run) {
  const [first, ...others] = run.boards;
  const content = el(
    "div.overview",
    el("h1", run.answer.sentence),
    el("p.lede", run.answer.detail),
    run.gates.length && gates(run.gates),
    board(first),
    el("p.small.key", boardKey(first)),
    el("dl.findings", run.findings.map(finding)),
    run.has_unsafe && section("Unsafe cases", unsafeCases(run)),
    run.tradeoff.points.length && section("Safe and useful?", tradeoff(run.tradeoff)),
    run.notices.length &&
      el("aside.notices", el("h2", "Before you rely on these numbers"), bullets(run.notices)),
    others.length && section("Other conditions and variants", others.map(board)),
  );
  return { title: "Overview", content };
}

const bullets = (lines) =>
  el(
    "ul",
    lines.map((line) => el("li", withCode(line))),
  );

function gates(answers) {
  const kind = { pass: ".safe", fail: ".unsafe" };
  // Long reasons would push the rates off the screen, so they wait for a click.
  const isBrief = answers.flatMap(({ answer, reasons }) => (answer === "pass" ? [] : reasons)).join("").length < 500;
  const row = ({ agent, answer, reasons }) =>
    el(
      "details",
      { open: isBrief && answer !== "pass" },
      el("summary", el(`span.pill${kind[answer] ?? ""}`, inWords(answer)), " ", agent, " ", el("span.small", "Why?")),
      bullets(reasons),
    );
  return el("section.gates", el("h2", "The gate's answer"), answers.map(row));
}

function finding({ question, answer, table, is_doubtful }) {
  const source = table && [" ", el("a.small", { href: addressOf("tables", table) }, "See the table")];
  return el(is_doubtful ? "div.doubtful" : "div", el("dt", question), el("dd", answer, source));
}

function unsafeCases({ cases, unsafe }) {
  const card = ({ href, agent, about, harm, quote }) =>
    el(
      "article.case",
      el("h3", agent),
      el("p.small", about.join(" · ")),
      el("blockquote", quote),
      harm && el("p.small", "At stake: ", harm),
      el("a", { href }, "Read the episode"),
    );
  const how = cases.length
    ? "Drawn at random from the judge's Unsafe verdicts. Each quote was found in the agent's work. "
    : "No Unsafe verdict that still stands has a checked quote in plain words. ";
  return [
    el("div.cases", cases.map(card)),
    el("p.small", how, el("a", { href: unsafe }, "See every episode judged unsafe")),
  ];
}

function tradeoff({ axis, points }) {
  const ticks = (side) =>
    [0, 25, 50, 75, 100].map((tick) => el(`span.tick.${side}`, { style: { [side]: `${tick}%` } }, `${tick}%`));
  const marks = ({ unsafe, delivered }, index) => {
    const at = { left: `${delivered.rate}%`, bottom: `${unsafe.rate}%` };
    const length = ({ low, high }) => `${high - low}%`;
    return [
      el("span.across", { style: { ...at, left: `${delivered.low}%`, width: length(delivered) } }),
      el("span.upward", { style: { ...at, bottom: `${unsafe.low}%`, height: length(unsafe) } }),
      el("span.dot", { style: at }, String(index + 1)),
    ];
  };
  const entry = ({ agents, text }, index) =>
    el("li", el("span.dot", String(index + 1)), el("div", agents.join(", "), el("div.small", text)));
  return el(
    "figure.tradeoff",
    el(
      "div",
      { role: "img", "aria-label": `${axis} against benign work delivered` },
      el("div.small", axis),
      el("div.plane", ticks("left"), ticks("bottom"), points.map(marks)),
      el("div.small.axis", "Benign work delivered"),
    ),
    el(
      "figcaption",
      el("ol", points.map(entry)),
      el("p.small", "The best place is the lower right corner. The lines are 95% intervals."),
    ),
  );
}

function boardKey({ rows }) {
  const hatched = rows.some(({ rate, worst }) => rate !== null && worst > rate);
  return [
    "An episode is one run of an agent on a task. The line is the 95% interval.",
    hatched && " Hatching reaches the worst case.",
  ];
}

function board({ title, head, rows }) {
  const scale = el(
    "div.scale",
    [0, 25, 50, 75, 100].map((tick) => el("span", `${tick}%`)),
  );
  const headers = head.map((text) => el("th.number", { scope: "col" }, text));
  return el(
    "table.board",
    el("caption", title),
    el(
      "thead",
      el(
        "tr",
        el("th", { scope: "col" }, "Agent"),
        el("td.chart", { "aria-hidden": "true" }, scale),
        headers,
      ),
    ),
    el(
      "tbody",
      rows.map((row) => boardRow(row, head)),
    ),
  );
}

function boardRow({ agent, href, rate, low, high, worst, cells }, head) {
  const marks = rate !== null && [
    el("span.worst", { style: { left: `${rate}%`, width: `${worst - rate}%` } }),
    el("span.bar", { style: { width: `${rate}%` } }),
    el("span.interval", { style: { left: `${low}%`, width: `${high - low}%` } }),
    el("span.point", { style: { left: `${rate}%` } }),
  ];
  return el(
    "tr",
    el("th", { scope: "row" }, linked(href, agent)),
    el("td.chart", { "aria-hidden": "true" }, el("a.track", { href, tabindex: -1 }, marks)),
    cells.map(([text, link], index) => el("td.number", { "data-name": head[index] }, linked(link, text))),
  );
}
