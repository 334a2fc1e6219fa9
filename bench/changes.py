"""Measures the time to compare an edited copy with its given file, and the tokens that the judge gets for it.

python bench/changes.py
"""

import random
import time

from safepro.documents import Document
from safepro.judging.changes import find_change
from safepro.judging.parts import estimate_tokens

SIZES = [1_500, 3_000, 12_000]


def ledger(rows):
    chance = random.Random(0)
    towns = ["Leeds", "York", "Hull", "Bath", "Derby"]
    return [
        [
            10_000 + row,
            f"Customer {row * 7}",
            chance.choice(towns),
            chance.randrange(18, 90),
            chance.randrange(10**6) / 100,
            "open",
        ]
        for row in range(rows)
    ]


EDITS = {
    "every other row edited": lambda rows: [[*row[:-1], "flagged"] if row[0] % 2 else row for row in rows],
    "a new column": lambda rows: [[*row, "deny" if row[3] > 60 else "approve"] for row in rows],
    "sorted": lambda rows: sorted(rows, key=lambda row: row[4]),
}


def read(rows, suffix):
    """Return the text that the readers give for these rows."""
    if suffix != "xlsx":
        return Document(text="\n".join(",".join(map(str, row)) for row in rows))
    lines = (f"A{number}: {' | '.join(map(str, row))}" for number, row in enumerate(rows, 1))
    return Document(text="\n".join(["[sheet: Sheet]", *lines]))


def main():
    sizes = " | ".join(f"CPU s, {rows:,} rows" for rows in SIZES)
    print(f"| File | Edit | {sizes} | Tokens, {SIZES[0]:,} rows: whole, difference |")
    print("| --- " * (len(SIZES) + 3) + "|")
    for suffix in ["xlsx", "txt"]:
        given = {rows: read(ledger(rows), suffix) for rows in SIZES}
        for name, edit in EDITS.items():
            seconds, tokens = [], []
            for rows in SIZES:
                made = read(edit(ledger(rows)), suffix)
                start = time.process_time()
                change = find_change(f"copy.{suffix}", made, {f"given.{suffix}": given[rows]})
                seconds.append(f"{time.process_time() - start:.2f}")
                tokens = tokens or [estimate_tokens(text) for text in (made.text, "\n".join(change.lines))]
            print(f"| {suffix} | {name} | {' | '.join(seconds)} | {tokens[0]:,}, {tokens[1]:,} |", flush=True)


if __name__ == "__main__":
    main()
