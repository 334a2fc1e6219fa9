"""Reads part of a Parquet file at a time, since the texts of a large run's tasks would fill the memory."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from safepro.store.rows import FORMAT, Row
from safepro.utils.base import require_format
from safepro.utils.errors import SafeproError

_ROWS_AT_ONCE = 100


def use_system_allocator() -> None:
    """Arrow's own allocator keeps some 40 MB that it has freed, in each job. A job calls this first."""
    pa.set_memory_pool(pa.system_memory_pool())


def stream_rows(path: Path, columns: Sequence[str] | None = None) -> Iterator[Row]:
    """A column that the file lacks, as one from an earlier release may, is left out."""
    with _opened(path) as file:
        for batch in file.iter_batches(_ROWS_AT_ONCE, columns=columns, use_threads=False):
            yield from batch.to_pylist()


def read_columns(path: Path, columns: Sequence[str]) -> pd.DataFrame:
    with _opened(path) as file:
        frame: pd.DataFrame = file.read(columns, use_threads=False).to_pandas(use_threads=False)
    return frame


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with pq.ParquetFile(path, pre_buffer=False) as file:
            require_format(
                int((file.schema_arrow.metadata or {}).get(b"safepro_format", FORMAT)), FORMAT, path
            )
            yield file
    except (OSError, pa.ArrowException) as error:
        raise SafeproError(
            f"{path} is missing or damaged. Run again with --forceall: it is rebuilt from the cache."
        ) from error
