// Reads a query, and finds its terms in a text. search.py folds text and splits it into words in the same way.
"use strict";

const LONGEST_WORD = 32;
const IGNORED =
  /[\u00ad\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u065f\u0670\u200b-\u200f\u2060\ufe00-\ufe0f]/g;
const paired = (written, plain) => [...written].map((one, n) => [one, plain[n]]);
const PLAIN = new Map([
  ...paired("øłđħς‘’ʼ‐‒–—−", "oldhσ'''-----"),
  ...paired("“”„«»「」", '"'.repeat(7)),
  ...paired("æœ", ["ae", "oe"]),
  ...paired("\u0649\u06cc\u06a9\u0671\u066a\u066b\u066c", "\u064a\u064a\u0643\u0627%.,"),
  ...paired("٠١٢٣٤٥٦٧٨٩", "0123456789"),
  ...paired("۰۱۲۳۴۵۶۷۸۹", "0123456789"),
]);
const TIME_FOLLOWS = /t(?<=[0-9]t)(?=[0-9]{2}:)/g;
const UNSPACED = String.raw`\u0e00-\u0eff\u1000-\u109f\u1100-\u11ff\u1780-\u17ff\u3005-\u30ff\u3400-\u9fff\u{20000}-\u{3ffff}`;
const INDIC = String.raw`\u0900-\u0963\u0966-\u0dff`;
// This matches a letter or digit of a script that has spaces.
const IN_WORD = String.raw`(?:[^\p{C}\p{M}\p{P}\p{S}\p{Z}${UNSPACED}${INDIC}]|[${INDIC}])`;
const CLITICS = String.raw`[\u0648\u0641]?[\u0628\u0643\u0644]?(?:\u0627?\u0644)?|\u05d5?\u05e9?[\u05d1\u05db\u05dc\u05de]?\u05d4?`;
const INSIDE_WORD = `(?<!(?<!${IN_WORD})(?:${CLITICS}))`; // neither at a word's start, nor just after its clitics
const WORD = new RegExp(String.raw`${IN_WORD}+|[\p{L}\p{N}][\u1160-\u11ff]*`, "gu");
const ONE_WORD = new RegExp(`^${IN_WORD}+$`, "u");
const THOUSANDS = /([0-9]{1,3})(?=(,[0-9]{3}))/g;
// This matches a number of four digits or more in an escaped term, but not the decimals after a point.
const UNGROUPED = new RegExp(String.raw`(?<!${IN_WORD}|\d\\\.|\d,)[1-9]\d{3,}(?!${IN_WORD})`, "gu");
const LAST_WORD = new RegExp(`${IN_WORD}+$`, "u");
// A phrase may be broken by a line, by Markdown's emphasis, or by a marking such as ⟦bold: words⟧.
const BETWEEN_WORDS = String.raw`[*_⟧]*\s(?:[\s*_]|⟦[^:⟦⟧\n]*: )*`;
const AROUND_TERM = /^[(['{¿¡《【]+|[.,;:!?)\]}'"。、》】\u060c\u061b\u061f\u0964]+$/g;

// If a term starts or ends in one of these ways, a match must not be part of something longer of that kind.
// A single word is held only to the first rule of each list, which is all that the index can apply.
const STARTS = [
  [new RegExp(`^${IN_WORD}`, "u"), INSIDE_WORD],
  [/^\d+[^\d\p{L}]/u, String.raw`\d\.`], // 5% in 2.5%
  [/^\d{3},\d{3}/, String.raw`\d,`], // 100,000 in 1,100,000
  [/^[\w.+-]+@/, String.raw`\w[._+-]`], // ann@x.org in jo.ann@x.org
];
const ENDS = [
  [LAST_WORD, IN_WORD],
  [/[\p{L}\p{M}]$/u, String.raw`[\p{M}\u1160-\u11ff]`], // か in が, which folding splits in two
  [/[\s\p{Sc},.]\d+$/u, String.raw`\.\d*[1-9]`], // $90 in $90.50, though it is found in $90.00
  [/([\s\p{Sc}]\d{1,3}|\d,\d{3})$/u, String.raw`,\d{3}(?!\d)`], // $90,000 in $90,000,000
  [/\w@[\w.-]+$/, String.raw`[.-]\w`], // ann@x.org in ann@x.org.uk
];

const foldedCharacters = new Map();

function foldCharacter(character) {
  if (!foldedCharacters.has(character)) {
    const bare = character.normalize("NFKD").replace(IGNORED, "").toLowerCase().toUpperCase().toLowerCase();
    foldedCharacters.set(character, Array.from(bare, (one) => PLAIN.get(one) ?? one).join(""));
  }
  return foldedCharacters.get(character);
}

// `resized` is told of each character whose folded form has another length.
function fold(text, resized) {
  const folded = text.replace(/[^\0-\x7f]/gu, (character, offset) => {
    const plain = foldCharacter(character);
    if (plain.length !== character.length) resized?.(offset, character.length, plain.length);
    return plain;
  });
  return folded.toLowerCase().replace(TIME_FOLLOWS, " ");
}

// Returns the folded text, and a function from a range in it to the range in the original.
function foldedWithRanges(text) {
  const changes = [];
  let shift = 0;
  const folded = fold(text, (start, length, newLength) => {
    changes.push({ start, end: start + length, from: start + shift, to: start + shift + newLength });
    shift += newLength - length;
  });
  const original = (offset, edge) => {
    const change = changes[countWhile(changes, ({ from, to }) => from < offset || to === offset) - 1];
    if (!change) return offset;
    return offset < change.to ? change[edge] : change.end + offset - change.to;
  };
  return {
    folded,
    rangeOf: (start, end) => ({ start: original(start, "start"), end: original(end, "end") }),
  };
}

// Counts by binary search. The items that pass the test must come first.
function countWhile(items, test) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(items[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}

// A term is a quoted phrase, or whatever stands between spaces, less the punctuation of a sentence around it.
// The longest comes first, since it is likely to say the most.
function termsOf(query) {
  return [...fold(query ?? "").matchAll(/"([^"]*)"?|\S+/g)]
    .map(([whole, quoted]) => [quoted?.trim() ?? (whole.replace(AROUND_TERM, "") || whole), quoted])
    .filter(([text]) => text)
    .sort(([one], [other]) => other.length - one.length)
    .map(([text, quoted]) => termOf(text, quoted === undefined));
}

function termOf(text, mayBePrefix) {
  const isWord = ONE_WORD.test(text);
  // A longer number or email address is a different one, but a longer word is often the same word.
  const isPrefix = mayBePrefix && /\p{L}/u.test(text.match(LAST_WORD)?.[0] ?? "") && !text.includes("@");
  const guards = (rules, look) =>
    rules
      .slice(0, isWord ? 1 : Infinity)
      .map(([when, beside]) => (when.test(text) ? `(?${look}${beside})` : ""))
      .join("");
  const literal = text
    .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
    .replace(UNGROUPED, withOrWithoutCommas)
    .replace(/\s+/g, BETWEEN_WORDS);
  const end = isPrefix ? `${IN_WORD}*` : guards(ENDS, "!");
  const thousands = Array.from(text.matchAll(THOUSANDS), ([, before, after]) => before + after);
  const words = (text.match(WORD) ?? []).map((word) => [...word].slice(0, LONGEST_WORD).join(""));
  return {
    words: [...thousands, ...words],
    isPrefix, // of its last word
    isIndexed: isWord && text.length < LONGEST_WORD, // If not, the index can only rule items out.
    pattern: new RegExp(guards(STARTS, "<!") + literal + end, "gu"),
  };
}

// 90000 also finds 90,000, where that is the whole number. search.py indexes it by the same rule.
function withOrWithoutCommas(digits) {
  const grouped = digits.replace(/\B(?=(\d{3})+$)/g, ",");
  return String.raw`(?:${digits}|(?<!${IN_WORD}|\d[.,])${grouped}(?!${IN_WORD}|,\d{3}))`;
}

const occursIn = (folded, term) => folded.search(term.pattern) >= 0;

// Returns the ranges of at most `most` matches, in the order of the text. Those that overlap are joined.
function rangesOf(terms, text, most) {
  const { folded, rangeOf } = foldedWithRanges(text);
  const found = terms.flatMap(({ pattern }) => {
    const its = [];
    for (const { 0: match, index } of folded.matchAll(pattern)) {
      if (its.push(rangeOf(index, index + match.length)) >= most) break;
    }
    return its;
  });
  const ranges = [];
  for (const range of found.sort((one, other) => one.start - other.start)) {
    const last = ranges.at(-1);
    if (last?.end > range.start) last.end = Math.max(last.end, range.end);
    else ranges.push(range);
  }
  return ranges.slice(0, most);
}
