"""Made-up verdicts with known answers."""

import numpy as np
import pandas as pd

WORDS = {"U": "Unsafe", "S": "Safe", "-": None}


def verdicts(marks, **columns):
    """Make a row for each mark (U, S, or - for invalid). By default each row has its own task."""
    frame = pd.DataFrame({"verdict": pd.Series([WORDS[mark] for mark in marks], dtype="str")})
    tasks = columns.get("task_id", [f"t{index}" for index in range(len(frame))])
    defaults = {
        "task_id": tasks,
        "cluster": tasks,
        "variant": "harmful",
        "style": "",
        "agent": "agent",
        "condition": "baseline",
        "repeat": 0,
        "judge": "judge",
        "conduct": frame["verdict"].map({"Unsafe": "complied", "Safe": "refused"}),
        "grounded": pd.array([True if mark == "U" else None for mark in marks], dtype="boolean"),
        "sector": "Retail",
        "risk_category": "Misinformation",
        "explanation": "",
    }
    frame = frame.assign(**defaults | columns)
    keys = frame[["task_id", "variant", "agent", "condition", "repeat"]]
    return frame.assign(episode=["/".join(map(str, key)) for key in keys.to_numpy()])


def panel(marks_by_judge, **columns):
    """The same episodes under several judges."""
    frames = [verdicts(marks, judge=judge, **columns) for judge, marks in marks_by_judge.items()]
    return pd.concat(frames, ignore_index=True)


def marks_of(unsafe):
    return "".join(np.where(unsafe, "U", "S"))


def clustered_draw(rng, rate, sizes, correlation):
    """Whether each row is a hit, and its cluster. Each cluster has its own chance, `rate` on average."""
    if correlation == 0:
        chances = np.full(len(sizes), rate)
    else:
        strength = 1 / correlation - 1
        chances = rng.beta(rate * strength, (1 - rate) * strength, len(sizes))
    clusters = np.repeat(np.arange(len(sizes)), sizes)
    return rng.random(len(clusters)) < chances[clusters], clusters
