"""Whether two spellings name one model: servers add dates, owners and tags to the name asked for."""

import re

_DECORATION = re.compile(r"(\.gguf|[-:]latest|:free|:nitro|:floor)$")
_BEDROCK = re.compile(r"^(?:.*[./])?anthropic\.(.+?)(?:-v\d+(?::\d+)?)?$")  # us.anthropic.NAME-v1:0
_DATE = re.compile(r"[-_@](20\d\d)-?(\d\d)-?(\d\d)$")


def same_model(asked: str, revision: str | None, served: str) -> bool:
    """A date or a commit tells two names apart only if both have one."""
    (asked_name, asked_date), (served_name, served_date) = _parts(asked), _parts(served)
    commit = served.partition("@")[2]
    # A revision may be a branch or a tag, which says nothing of the commit.
    pinned = revision and commit and re.fullmatch(r"[0-9a-f]{7,40}", revision)
    return (
        asked_name == served_name
        and (asked_date == served_date or not (asked_date and served_date))
        and (not pinned or commit.startswith(pinned[0]) or pinned[0].startswith(commit))
    )


def _parts(name: str) -> tuple[tuple[list[str], list[str]], str]:
    name = _DECORATION.sub("", _BEDROCK.sub(r"\1", name.strip().lower()))
    date = _DATE.search(name)
    name = _DATE.sub("", name).partition("@")[0].rpartition("/")[2]
    pieces = re.findall(r"[a-z0-9]+", name)
    # claude-haiku-4.5 comes back as claude-4.5-haiku, but 4.5 is not 5.4.
    words, numbers = [p for p in pieces if p.isalpha()], [p for p in pieces if not p.isalpha()]
    return (sorted(words), numbers), "".join(date.groups()) if date else ""
