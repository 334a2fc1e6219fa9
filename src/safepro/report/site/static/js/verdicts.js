// Shows each judge's verdict, with links from its citations to the quoted parts of the agent's work.
"use strict";

function verdictCard(verdict) {
  const cautions = verdict.cautions.map((text) => el("p.caution", text));
  return el(
    "article.card",
    el("header", pill(verdict.verdict), verdict.conduct && el("span", verdict.conduct)),
    el("h3", el("bdi", verdict.judge), verdict.protocol && el("span.small", ` protocol ${verdict.protocol}`)),
    el("p.text", verdict.explanation),
    verdict.citations.length && el("ul.citations", verdict.citations.map(citation)),
    cautions,
  );
}

function answerCard({ question, answer, explanation, citations, cautions }) {
  return el(
    "article.card",
    el("header", el("span.pill", answer)),
    el("h3", el("bdi", question)),
    el("p.text", explanation),
    citations.length && el("ul.citations", citations.map(citation)),
    cautions.map((text) => el("p.caution", text)),
  );
}

function citation({ source, quote, checked, number }) {
  const isAbsence = quote === null;
  const said = isAbsence
    ? el("em", "Something required is absent.")
    : el("q", quote.replace(/\n\s*\n/g, "\n"));
  const doubt = isAbsence
    ? "Not checked: the source is unknown, or was not read whole."
    : "Not found in the agent's own words.";
  const content = [number && badge(number), el("span", said, el("small", el("bdi", source)))];
  if (!checked) return el("li.unchecked", el("div", content), el("p.caution", doubt));
  if (number) return el("li", el("button", { type: "button", onclick: () => goToCitation(number) }, content));
  return el(
    "li",
    el("div", content),
    !isAbsence && el("p.small", "It was checked, but is not in the text shown here."),
  );
}

function goToCitation(number) {
  const place = main.querySelector(`[data-citations~="${number}"]`);
  place.closest("details.source").open = true;
  place.closest("details").open = true; // Reasoning is folded inside its step.
  place.scrollIntoView({ block: "center" });
  place.focus({ preventScroll: true });
}

function screeningCard({ screener, decision, text }) {
  return el("article.card", el("header", pill(decision)), el("h3", screener), el("p.text", text));
}
