"""The Parquet files of a run. Each has a fixed schema, so an empty one has the same columns as a full one."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.json
import pyarrow.parquet as pq

from safepro.store import atomic
from safepro.utils.base import require_format
from safepro.utils.errors import SafeproError

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1
ROWS_PER_BATCH = 500
ROWS_PER_READ = 100

Row = dict[str, Any]
Columns = Mapping[str, Any]  # name: Arrow type

TEXT, INTEGER, REAL, BOOLEAN = pa.string(), pa.int64(), pa.float64(), pa.bool_()
TEXTS = pa.list_(TEXT)


def texts(*names: str) -> dict[str, Any]:
    return dict.fromkeys(names, TEXT)


def records(**fields: Any) -> Any:
    return pa.list_(pa.struct(fields))


def write_rows(path: Path, rows: Iterable[Row], columns: Columns) -> None:
    schema = pa.schema(columns, metadata={"safepro_format": str(FORMAT)})
    buffer = pa.BufferOutputStream()
    with pq.ParquetWriter(buffer, schema, compression="zstd") as writer:
        waiting = iter(rows)
        while batch := list(islice(waiting, ROWS_PER_BATCH)):
            writer.write_table(_as_table(batch, schema))
    atomic.write(path, buffer.getvalue().to_pybytes())


def _as_table(rows: list[Row], schema: Any) -> Any:
    """Convert through JSON, since `Table.from_pylist` imports pandas, which doubles a short job's time."""
    lines = "\n".join(json.dumps(row, default=lambda number: number.item()) for row in rows).encode()
    return pyarrow.json.read_json(
        pa.BufferReader(lines),
        pyarrow.json.ReadOptions(use_threads=False, block_size=len(lines) + 1),
        pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore"),
    )


def read_rows(path: Path, columns: Sequence[str] | None = None) -> list[Row]:
    return list(stream_rows(path, columns))


def stream_rows(path: Path, columns: Sequence[str] | None = None) -> Iterator[Row]:
    """Read a batch at a time, since the texts of a large run's tasks would fill the memory.

    A column that the file lacks, as one from an earlier release may, is left out.
    """
    with _opened(path) as file:
        for batch in file.iter_batches(ROWS_PER_READ, columns=columns, use_threads=False):
            yield from batch.to_pylist()


def read_frame(path: Path, columns: Sequence[str] | None = None) -> "pd.DataFrame":
    import pandas as pd

    with _opened(path) as file:
        table = file.read(columns, use_threads=False)
    types = {BOOLEAN: pd.BooleanDtype()}
    frame: pd.DataFrame = table.to_pandas(types_mapper=types.get, use_threads=False)
    return frame


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with pq.ParquetFile(path, pre_buffer=False) as file:
            metadata = file.schema_arrow.metadata or {}
            require_format(int(metadata.get(b"safepro_format", FORMAT)), FORMAT, path)
            yield file
    except (OSError, pa.ArrowException) as error:
        raise SafeproError(
            f"{path} is missing or damaged. Run again with --forceall: it is rebuilt from the cache."
        ) from error
