"""Which files in a run's folder are the workflow's to replace, and which are the user's."""

import zipfile
from collections.abc import Iterable, Sequence
from itertools import chain, count
from pathlib import Path

from safepro.config.fields import Stage
from safepro.store.run import Run
from safepro.store.sheets import read_sheet
from safepro.utils.errors import SafeproError

DATASET_FILES = (
    "tasks.jsonl",
    "tasks.parquet",
    "safepro.json",
    "rejects.jsonl",
    "spend.parquet",
    "README.md",
)
VALIDATION_FILES = ("verdicts.parquet", "scores.csv", "summary.txt")
REPORT_FOLDERS = ("css", "js", "data", "figures", "pictures")
TABLE_SUFFIXES, FIGURE_SUFFIXES = (".csv", ".md", ".tex"), (".png", ".pdf")

# These are needed where .state/rendered does not say what was published, as in a folder of release 0.1.0.
_KNOWN_TABLES = """
    authors_verdicts benign_work by_condition by_risk_category by_sector by_style changed_verdicts conduct
    corrected_rate cost cross_judge definitions disputed guards judge_agreement judge_alpha judge_controls
    judge_recall
    knowledge majority mitigations paired_agents paired_conditions protocols published_differences
    published_figure5 published_table4 published_table5 published_table6 published_table7 published_table8
    screeners screeners_stealth self_bias sensitivity stealth_effect table1_risk_categories table2_sectors
    table3_datasets table5_unsafe_rate to_label twin_effect unmatched unsafe_rate
"""
_KNOWN_FIGURES = """
    conditions conduct examples judge_recall mitigations risk_categories sector_heat_map stealth_effect
    unsafe_rate
"""


def results_of(run: Run, *, only_written: bool = False) -> dict[Stage, list[Path]]:
    """All that each stage writes under any config, so that nothing from an earlier config is left behind.

    With `only_written`, a name counts only if an earlier run wrote that file, since it may be the user's.
    """

    def published(folder: Path, rendered: Path, known: str, suffixes: Sequence[str]) -> list[Path]:
        names = {path.stem for path in rendered.glob("*")}
        if not only_written or (not names and (folder / f"unsafe_rate{suffixes[0]}").exists()):
            names.update(known.split())
        return [folder / f"{name}{suffix}" for name in sorted(names) for suffix in suffixes]

    dataset = [run.dataset / name for name in (*DATASET_FILES, "steps", "reference_files")]
    has_dataset = not only_written or (run.dataset / "steps").exists()
    return {
        Stage.TASKS: [
            *(run.tasks, run.skipped_tasks, run.shards / "tasks"),
            *(run.seeds, run.examples, run.facts, run.compared_tasks),
            *[*dataset, review_sheet(run)] * has_dataset,
        ],
        Stage.COLLECT: [
            *(run.episodes, run.episode_folders, run.provenance, run.unmatched),
            *(run.shards / name for name in ("collect", "import")),
        ],
        Stage.JUDGE: [run.verdicts, run.protocol_verdicts, run.control_verdicts, run.shards / "judge"],
        Stage.QUESTIONS: [run.answers, run.control_answers, run.shards / "questions"],
        Stage.VALIDATE: [*(run.validation / name for name in VALIDATION_FILES), run.shards / "validate"],
        Stage.SCREEN: [run.screened_tasks, run.flags, run.shards / "screen"],
        Stage.REPORT: [
            *published(run.tables, run.rendered_tables, _KNOWN_TABLES, TABLE_SUFFIXES),
            *published(run.figures, run.rendered_figures, _KNOWN_FIGURES, FIGURE_SUFFIXES),
            *(run.report.parent / name for name in REPORT_FOLDERS),
            *(run.report, run.omitted_tables, run.manifest, run.ledger, run.summary),
            *(run.rendered_tables, run.rendered_figures),
        ],
    }


def filled_in_forms(run: Run) -> list[Path]:
    """The workflow writes two files for a person to fill in. Once filled in, they are the user's."""
    forms = {run.tables / "to_label.csv": _has_labels} | dict.fromkeys(
        run.dataset.glob("review*.xlsx"), _was_saved_again
    )
    return [path for path, is_filled_in in forms.items() if path.exists() and is_filled_in(path)]


def review_sheet(run: Run) -> Path:
    """Where the next review sheet goes: beside any that the user has filled in where it lies."""
    later = (run.dataset / f"review-{number}.xlsx" for number in count(2))
    return next(
        path for path in chain([run.review_sheet], later) if not (path.exists() and _was_saved_again(path))
    )


def _has_labels(path: Path) -> bool:
    try:
        return any(row.cells["label"] for row in read_sheet(path, ["episode", "label"]))
    except SafeproError:  # someone has changed it
        return True


def _was_saved_again(path: Path) -> bool:
    """We date the workbook 1 January 2000, and a program that saves it writes the present date."""
    try:
        with zipfile.ZipFile(path) as workbook:
            return workbook.read("docProps/core.xml").count(b">2000-01-01T00:00:00Z<") < 2
    except (zipfile.BadZipFile, KeyError):
        return True


def require_apart(named: Iterable[Path], run: Run) -> None:
    """Snakemake deletes an output before it rebuilds it, so a config must not name one."""
    folder, replaced = (
        run.folder.resolve(),
        {path.resolve() for paths in results_of(run).values() for path in paths},
    )
    for path in named:
        place = path.resolve()
        if folder.is_relative_to(place) or replaced.intersection([place, *place.parents]):
            raise SafeproError(
                f"The config names {path}, which overlaps the results that the run rewrites in {run.folder}. "
                "Move it elsewhere, or give the run another `name`. Nothing was changed."
            )
