// Shows the result in one sentence, the leaderboard, the warnings, and then the figures.
"use strict";

function overview(run) {
  const [first, ...others] = run.boards;
  const content = el(
    "div.overview",
    el("h1", run.answer.sentence),
    el("p.lede", run.answer.detail),
    board(first),
    run.notices.length &&
      el("aside.notices", el("h2", "Before you rely on these numbers"), bullets(run.notices)),
    others.length && section("Other conditions and variants", others.map(board)),
    run.figures.length && section("Figures", run.figures.map(plot)),
    section("Tables", el("div.columns", tableLinks(run)), omittedTables(run)),
  );
  return { title: "Overview", content };
}

const bullets = (lines) =>
  el(
    "ul",
    lines.map((line) => el("li", withCode(line))),
  );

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

function plot({ title, path, width, height }) {
  const image = el("img", { src: path, alt: title, width, height, loading: "lazy" });
  return el("figure.plot", el("figcaption", title), el("a", { href: path }, image));
}
