"""The Parquet files of a run. Each has a fixed schema, so an empty one has the same columns as a full one."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet as pq

from safepro.records.base import require_format
from safepro.records.errors import SafeproError
from safepro.store import atomic

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1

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
    pq.write_table(pa.Table.from_pylist(list(rows), schema), buffer, compression="zstd")
    atomic.write(path, buffer.getvalue().to_pybytes())


def read_rows(path: Path) -> list[Row]:
    rows: list[Row] = _read(path).to_pylist()
    return rows


def read_frame(path: Path) -> "pd.DataFrame":
    import pandas as pd

    frame: pd.DataFrame = _read(path).to_pandas(types_mapper={BOOLEAN: pd.BooleanDtype()}.get)
    return frame


def _read(path: Path) -> Any:
    try:
        table = pq.ParquetFile(path).read()
    except (OSError, pa.ArrowException) as error:
        raise SafeproError(
            f"{path} is missing or damaged. Run again with --forceall: it is rebuilt from the cache."
        ) from error
    require_format(int((table.schema.metadata or {}).get(b"safepro_format", FORMAT)), FORMAT, path)
    return table
