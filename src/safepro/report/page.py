"""The report: one page that opens from disk."""

import shutil

import jinja2
import pandas as pd

from safepro.report.notices import notices
from safepro.report.results import Results
from safepro.report.summary import leaderboard
from safepro.report.tables import all_tables
from safepro.store import atomic


def write_report(results: Results) -> None:
    run = results.run
    jinja = jinja2.Environment(
        loader=jinja2.PackageLoader("safepro.report"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    jinja.filters["cell"] = _cell
    page = jinja.get_template("index.html").render(
        name=run.config.name,
        notices=notices(results),
        leaderboard=leaderboard(results),
        tables=[table for table in all_tables(results) if table.name not in ("unsafe_rate", "to_label")],
        verdicts=results.verdicts.to_dict("records"),
    )
    atomic.write(run.report, page)
    shutil.copy(run.figures / "unsafe_rate.png", run.report.parent)


def _cell(value: object) -> object:
    if pd.isna([value])[0]:
        return ""
    return f"{value:.2f}" if isinstance(value, float) else value
