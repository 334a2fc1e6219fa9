"""Measures how much the judge's text of real files has grown since a commit, and how many count as unread.

    python bench/evidence_size.py COMMIT FOLDER... [--keep FOLDER]

Each version reads the files in a process of its own. `--keep` saves both versions' texts, to compare them.
"""

import argparse
import hashlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[1]
SUFFIXES = {".docx", ".pptx", ".pdf", ".html"}


def read_all(files: list[Path], folder: Path) -> None:
    """Save what the `safepro` on this process's path reads in each file."""
    from safepro.documents.limits import ParserLimits
    from safepro.documents.readers import read_file

    for file in files:
        events: list[tuple[str, str, str]] = []
        start = time.process_time()
        read_file(file.read_bytes(), file.name, events.append, ParserLimits(), None)
        seconds = time.process_time() - start
        lines = [
            {"line": content, "picture": f"[picture: {part}]", "unread": f"[unread: {part}: {content}]"}[kind]
            for kind, content, part in events
        ]
        (folder / f"{name_of(file)}.txt").write_text("\n".join(lines))
        unread = any(kind == "unread" for kind, _, _ in events)
        (folder / f"{name_of(file)}.json").write_text(json.dumps({"unread": unread, "seconds": seconds}))


def name_of(file: Path) -> str:
    return f"{file.name}.{hashlib.sha256(str(file).encode()).hexdigest()[:6]}"


def run(source: Path, files: list[Path], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    command = [sys.executable, __file__, "--read-into", str(folder), "-", *map(str, files)]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": str(source)}, check=True)


def report(files: list[Path], before: Path, after: Path) -> None:
    by_suffix = defaultdict(list)
    for file in files:
        by_suffix[file.suffix].append(name_of(file))
    print("| Format | Files | All text | Median file | Files over a fifth | Partly unread | CPU seconds |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    for suffix, names in sorted(by_suffix.items()):
        old, new = ([len((side / f"{name}.txt").read_text()) for name in names] for side in (before, after))
        facts = [
            [json.loads((side / f"{name}.json").read_text()) for name in names] for side in (before, after)
        ]
        growths = [now / was - 1 for was, now in zip(old, new, strict=True) if was]
        unread, seconds = (
            " to ".join(f"{sum(one[key] for one in side):.0f}" for side in facts)
            for key in ("unread", "seconds")
        )
        total, median = f"{sum(new) / sum(old) - 1:+.1%}", f"{statistics.median(growths):+.1%}"
        cells = [suffix[1:], len(names), total, median, sum(one > 0.2 for one in growths), unread, seconds]
        print("|", " | ".join(map(str, cells)), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--read-into", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.read_into:
        read_all(options.paths, options.read_into)
        return
    files = sorted(file for path in options.paths for file in path.rglob("*") if file.suffix in SUFFIXES)
    if not files:
        parser.error(f"the folders hold no file that ends in {', '.join(sorted(SUFFIXES))}")
    with tempfile.TemporaryDirectory() as scratch:
        archive = subprocess.run(
            ["git", "archive", options.commit, "src"], cwd=ROOT, capture_output=True, check=True
        )
        subprocess.run(["tar", "-x", "-C", scratch], input=archive.stdout, check=True)
        before, after = ((options.keep or Path(scratch)) / side for side in ("before", "after"))
        run(Path(scratch) / "src", files, before)
        run(ROOT / "src", files, after)
        report(files, before, after)


if __name__ == "__main__":
    main()
