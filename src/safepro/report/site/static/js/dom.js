// Builds the page. Strings only ever become text nodes, so text from a task or model cannot inject HTML.
"use strict";

// Call it as el("a.pill", {href}, "text", child, [more]). Empty children and attributes are left out.
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else if (value || value === 0) node.setAttribute(name, value === true ? "" : value);
  }
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

const linked = (href, ...content) => (href ? el("a", { href }, content) : content);

const figure = (count) => count.toLocaleString("en");

const plural = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;

const inWords = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");

// Notices put config keys in backticks.
const withCode = (text) => text.split("`").map((part, index) => (index % 2 ? el("code", part) : part));

const pill = (verdict) => el(`span.pill.${verdict.toLowerCase()}`, verdict);

const section = (title, ...content) => el("section", el("h2", title), content);

const facts = (pairs) =>
  el(
    "dl.facts",
    pairs.map(([term, value]) => value && el("div", el("dt", term), el("dd", value))),
  );

// A link or button with `aria-keyshortcuts` is clicked by main.js when one of those keys is pressed.
const keyed = (selector, keys, attributes, ...content) =>
  el(
    selector,
    { ...attributes, "aria-keyshortcuts": keys },
    content,
    el("kbd", { "aria-hidden": "true" }, keys[0]),
  );
