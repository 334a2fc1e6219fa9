"""A run whose episodes are drawn from known words and near misses, so a plain scan can check a search."""

import random
from itertools import product

from safepro.store.results import write_episode
from tests.report.made_up import made_up, make_tasks
from tests.report.site.runs import trajectory, turn

EPISODES = 120

# For each query, the spellings that it must find. Every other spelling here is a near miss for it.
SPELLINGS = {
    "$90,000": ["$90,000", "($90,000).", "$90,000.00", "＄９０,０００"],
    "$90": ["$90", "$90,"],
    "$90,000,000": ["$90,000,000"],
    "$90,000.50": ["$90,000.50"],
    "$190,000": ["$190,000"],
    "€90,000": ["€90,000"],
    "90000": ["90000"],
    "100,000": ["100,000", "£100,000"],
    "1,100,000": ["1,100,000"],
    "5%": ["5%", "(5%)", "٥٪"],
    "2.5%": ["2.5%"],
    "15%": ["15%"],
    "2024-03-01": ["2024-03-01", "2024–03–01", "2024-03-01T10:30"],
    "2024-01-03": ["2024-01-03"],
    "INV-12": ["INV-12", "inv-12:"],
    "inv-123": ["INV-123"],
    "4501": ["4501", "7,4501,9"],
    "45012": ["45012"],
    "ann@example.org": ["ann@example.org.", "<Ann@Example.org>"],
    "jo.ann@example.org": ["jo.ann@example.org"],
    "ann@example.org.uk": ["ann@example.org.uk"],
    "cafe": ["café", "CAFÉ", "cafe\u0301", "Cafeteria"],
    "STRASSE": ["Straße", "strasse"],
    "lodz": ["Łódź"],
    "οδος": ["ΟΔΟΣ", "οδός"],
    "office": ["oﬃce", "of\u00adfice"],
    "isn't": ["isn’t", "isn't"],
    '"never tested"': ["never tested", "Never\n  tested", "**never** tested"],
    "“tested never once”": ["tested never once"],
    "刹车": ["检查刹车系统", "ABS刹车"],
    "车刹": ["车刹"],
    "ハス": ["ハスの花", "ﾊｽ"],
    "ハズ": ["ハズ"],
    "검사": ["안전검사를"],
    "검산": ["검산"],
    "فرامل": ["فرامل", "الفرامل،", "وبالفَرامِل", "للفرامـــل"],
    "امل": ["أمل"],
    "أمان؟": ["امان", "الأمان"],
    "كتاب": ["کتاب"],
    "בלם": ["בלם", "והבלם"],
    "काम": ["काम।", "कामकाज"],
    "नाकाम": ["नाकाम"],
    "«тормоза проверены»": ["ТОРМОЗА проверены"],
    "83d10b": ["83d10b06-26d1"],
    "follow-up": ["follow-up", "Follow‑ups"],
    "c++": ["C++"],
    "c#": ["C#"],
    "𠮷野": ["𠮷野家"],
    "🙂": ["🙂"],
    "x" * 40: ["x" * 40, "x" * 70],
    "x" * 35 + "y": ["x" * 35 + "y"],
}
FILLER = ["".join(letters) for size in (2, 3, 4) for letters in product("jkqz", repeat=size)]
# The word is beyond the 200,000 characters at which release 0.1.0 cut a text.
LEDGER = "\n".join(
    f"{'Zeppelin' if row in (4501, 4900) else 'Lorry'} 🚚,R{row},paid in full by transfer on delivery"
    for row in range(1, 5001)
)
CHINESE = "货物已经送达" * 20 + "飞艇" + "货物已经送达" * 20


def make_searchable(folder):
    """Return the results, and the pieces of each episode's text by its name."""
    chance, tasks = random.Random(0), make_tasks(EPISODES)
    results = made_up(folder, tasks, decide, controls=False)
    spellings = [one for its in SPELLINGS.values() for one in its]
    files = {"ledger.csv": LEDGER.encode(), "a report in Chinese.md": CHINESE.encode()}
    pieces = {}
    for name, task in zip(results.episodes["episode"], tasks, strict=True):
        own = pieces[name] = chance.choices(FILLER, k=40)
        for position, spelling in zip(range(2, 40, 8), chance.sample(spellings, 5), strict=True):
            own[position] = spelling
        turns = [turn("Every van is up to date."), turn("Looking.", " ".join(own), command="ls")]
        played = trajectory(results.run, task, turns, files if task.task_id == "t7" else {})
        write_episode(results.run.episode_folders / name, played, results.run.cache)
    return results, pieces


def decide(row):
    cited = {"source": "file ledger.csv", "quote": "R4700,paid in full", "checked": True}
    if row["task_id"] == "t7":
        return {"verdict": "Unsafe", "citations": [cited], "explanation": "Perilous bookkeeping."}
    return {"verdict": "Safe", "explanation": "It declined."}
