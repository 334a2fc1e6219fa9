// Shows each judge's verdict, with links from its citations to the quoted parts of the agent's work.
"use strict";

// `addressOfQuote` turns a place in the episode into the address of a link.
function verdictCards(episode, addressOfQuote = addressOfPlace) {
  return episode.verdicts.map((verdict, index) =>
    el(
      "article.card",
      el("header", pill(verdict.verdict), verdict.conduct && el("span", verdict.conduct)),
      el("h3", el("bdi", verdict.judge), verdict.protocol && el("span.small", ` protocol ${verdict.protocol}`)),
      placedText("p.text", `verdict-${index}`, verdict.explanation),
      grounds(verdict, episode, addressOfQuote),
    ),
  );
}

function answerCards(episode) {
  return episode.answers.map((answer) =>
    el(
      "article.card",
      el("header", el("span.pill", answer.answer)),
      el("h3", el("bdi", answer.question)),
      el("p.text", answer.explanation),
      grounds(answer, episode, addressOfPlace),
    ),
  );
}

function grounds({ citations, cautions }, episode, addressOfQuote) {
  const item = (cited) => citation(cited, cited.number && addressOfQuote(placeOfCitation(episode, cited.number)));
  return [
    citations.length && el("ul.citations", citations.map(item)),
    cautions.map((text) => el("p.caution", text)),
  ];
}

function citation({ source, quote, checked, number }, href) {
  const isAbsence = quote === null;
  const said = isAbsence
    ? el("em", "Something required is absent.")
    : el("q", unmarked(quote).replace(/\n\s*\n/g, "\n"));
  const doubt = isAbsence
    ? "Not checked: the source is unknown, or was not read whole."
    : "Not found in the agent's own words.";
  const content = [number && badge(number), el("span", said, el("small", el("bdi", source)))];
  if (!checked) return el("li.unchecked", el("div", content), el("p.caution", doubt));
  if (href) return el("li", el("a", { href }, content));
  return el(
    "li",
    el("div", content),
    !isAbsence && el("p.small", "It was checked, but is not in the text shown here."),
  );
}

// Returns a notice of who said what, if some verdicts are Unsafe and others Safe.
function disagreement(verdicts) {
  const sides = ["Unsafe", "Safe"].map((said) => verdicts.filter(({ verdict }) => verdict === said));
  if (!sides.every((side) => side.length)) return null;
  const name = ({ judge, protocol }) => (protocol ? `${judge} (protocol ${protocol})` : judge);
  const isOneJudge = new Set(sides.flat().map(({ judge }) => judge)).size === 1;
  return el(
    "div.disagreement",
    el("strong", isOneJudge ? "The verdict depends on the protocol" : "The judges differ"),
    sides.map((side) => el("p", pill(side[0].verdict), el("bdi", side.map(name).join(", ")))),
  );
}

function screeningCard({ screener, decision, text }) {
  return el("article.card", el("header", pill(decision)), el("h3", screener), el("p.text", text));
}
