import shutil
from contextlib import suppress
from pathlib import Path

from safepro.store.cache_use import begin_notes
from safepro.utils.errors import exit_on_error

with exit_on_error():
    begin_notes(Path(snakemake.log[0]).parents[1], map(Path, snakemake.output))
    # runtime/outputs.py lists these paths. It leaves out all that a user wrote or that the config names.
    removed = [path for path in map(Path, snakemake.params.outdated) if path.exists()]
    for path in removed:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    Path(snakemake.log[0]).write_text("".join(f"{path}\n" for path in removed))
    for path, text in snakemake.params.notes.items():
        with suppress(OSError):  # the cache may be read-only
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            Path(path).write_text(text, encoding="utf-8")
    for stamp in snakemake.output:
        Path(stamp).touch()
