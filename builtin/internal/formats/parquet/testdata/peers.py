"""Reads and writes Parquet with pyarrow and DuckDB for peers_test.go: peers.py copy|write FOLDER."""

import datetime
import decimal
import pathlib
import sys
import uuid

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq


def copy(folder: pathlib.Path) -> None:
    """Has each peer read every file and write it again in its own ways."""
    for number, path in enumerate(sorted(folder.glob("*.parquet"))):
        table = pq.read_table(path, page_checksum_verification=True)
        table.validate(full=True)
        pq.write_table(
            table,
            f"{path}.pyarrow",
            data_page_version=["1.0", "2.0"][number % 2],
            compression=["zstd", "lz4", "gzip", "brotli", "none"][number % 5],
            data_page_size=100,
            write_batch_size=7,
            dictionary_pagesize_limit=60,
            use_compliant_nested_type=number % 3 > 0,
        )
        rows = duckdb.read_parquet(str(path))
        rows.create_view("rows")
        version = ["V1", "V2"][number % 2]
        duckdb.execute(f"copy rows to ? (format parquet, parquet_version {version})", [f"{path}.duckdb"])
        find_every_value(path, rows)


def find_every_value(path: pathlib.Path, rows: duckdb.DuckDBPyRelation) -> None:
    """Fails if statistics or a bloom filter make DuckDB skip a value of the first column."""
    name, kind = rows.columns[0], rows.types[0]
    if kind.id in ("list", "map", "struct"):
        return
    query = f"select {name}::varchar, count(*) from rows where {name} is not null group by {name} limit 8"
    for text, count in duckdb.execute(query).fetchall():
        found = duckdb.execute(f"select count(*) from rows where {name} = ?::{kind}", [text]).fetchall()
        assert found == [(count,)], (path, text, found, count)


def write(folder: pathlib.Path) -> None:
    """Writes the types that weft reads and never writes."""
    instant = datetime.datetime(1969, 12, 31, 23, 59, 59, 500000, tzinfo=datetime.UTC)
    columns = {
        "u8": pa.array([255, None], pa.uint8()),
        "u32": pa.array([2**32 - 1, 1], pa.uint32()),
        "u64": pa.array([2**64 - 1, None], pa.uint64()),
        "half": pa.array([-1.5, 2.0**-24], pa.float16()),
        "millis": pa.array([instant, None], pa.timestamp("ms", "UTC")),
        "nanos": pa.array([-1000, None], pa.timestamp("ns")),
        "clock": pa.array([datetime.time(1, 2, 3, 4000), None], pa.time32("ms")),
        "id": pa.array([uuid.UUID(int=255).bytes, None], pa.uuid()),
        "doc": pa.array(["{}", None], pa.json_()),
        "nothing": pa.nulls(2),
        "cents": pa.array([decimal.Decimal("-1.25"), None], pa.decimal128(9, 2)),
    }
    pq.write_table(pa.table(columns), folder / "types.parquet")
    pq.write_table(pa.table({"at": columns["millis"]}), folder / "int96.parquet", use_deprecated_int96_timestamps=True)


if __name__ == "__main__":
    {"copy": copy, "write": write}[sys.argv[1]](pathlib.Path(sys.argv[2]))
