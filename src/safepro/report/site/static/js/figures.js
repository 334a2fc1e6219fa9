// Shows the run's figures. On a phone each keeps its size and scrolls sideways, so that its text can be read.
"use strict";

function figuresView(run) {
  const plot = ({ title, path, width, height }) =>
    el(
      "figure.plot",
      el("figcaption", title, el("span.small.sideways", "Scroll sideways to see it all.")),
      el(
        "div",
        { tabindex: 0, role: "region", "aria-label": title },
        el("a", { href: path }, el("img", { src: path, alt: title, width, height, loading: "lazy" })),
      ),
    );
  const content = el(
    "div.figures",
    el("h1", "Figures"),
    el("p.lede", "Each is also in the run's folder ", el("code", "figures/"), ", as PNG and PDF."),
    run.figures.map(plot),
  );
  return { title: "Figures", content };
}
