"""Reads and changes Delta tables with delta-rs. What it reads in FOLDER goes to FOLDER.parquet."""

import math
import os
import shutil
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
from deltalake import DeltaTable, QueryBuilder, write_deltalake

SCHEMA = pa.schema([pa.field("id", pa.int64(), nullable=False), ("p", pa.string())])


def query(table: DeltaTable, sql: str) -> pa.Table:
    return pa.table(QueryBuilder().register("t", table).execute(sql).read_all())


def literal(value: pa.Scalar) -> str:
    text = value.cast(pa.string()).as_py().replace("'", "''")
    kinds = {"bool": "boolean", "int8": "tinyint", "int32": "int", "int64": "bigint"}
    kind = str(value.type).split("[")[0].replace("decimal128", "decimal")
    if kind == "timestamp":
        zone = 'Some("UTC")' if value.type.tz else "None"
        return f"arrow_cast({value.value}, 'Timestamp(Microsecond, {zone})')"
    if kind.startswith(("string", "date")):
        return f"'{text}'"
    return f"cast('{text}' as {kinds.get(kind, kind)})"


def check_filters(table: DeltaTable) -> None:
    """Skipping files by their statistics or partitions must lose no row, in either reader."""
    dataset = table.to_pyarrow_dataset()
    rows = dataset.to_table()
    for field in rows.schema:
        if pa.types.is_nested(field.type) or pa.types.is_binary(field.type):
            continue
        name, column = field.name, ds.field(field.name)
        cases = [(column.is_null(), f'"{name}" is null')]
        for value in rows[name].drop_null().unique():
            if pa.types.is_floating(field.type) and math.isnan(value.as_py()):
                continue
            cases.append((column == value, f'"{name}" = {literal(value)}'))
        for condition, sql in cases:
            want = sorted(rows.filter(condition)["id"].to_pylist())
            for got in (
                dataset.to_table(filter=condition),
                query(table, f"select id from t where {sql}"),
            ):
                assert sorted(got["id"].to_pylist()) == want, (sql, got["id"], want)


def read(folder: Path) -> None:
    table = DeltaTable(folder)
    if folder.name in ("vector", "rewritten", "mapped"):
        rows = query(table, "select * from t")
    else:
        rows = table.to_pyarrow_table()
    pq.write_table(rows, f"{folder}.parquet")
    if folder.name in ("types", "places", "keys"):
        check_filters(table)
    if folder.name == "places":
        emptied = DeltaTable(shutil.copytree(folder, f"{folder}-emptied"))
        emptied.delete("id >= 0")
        assert emptied.to_pyarrow_table().num_rows == 0


def create(folder: Path) -> None:
    rows = pa.table({"id": [1, 2, 3, 4], "p": ["a b", "a%20b", "é/=", None]}, SCHEMA)
    retention = {"delta.logRetentionDuration": "interval 0 seconds"}
    write_deltalake(folder, rows, partition_by=["p"], configuration=retention)
    DeltaTable(folder).create_checkpoint()
    read(folder)


def change(folder: Path) -> None:
    DeltaTable(folder).delete("id = 11")
    write_deltalake(folder, pa.table({"id": [20], "p": ["a b"]}, SCHEMA), mode="append")
    table = DeltaTable(folder)
    table.vacuum(0, dry_run=False, enforce_retention_duration=False, full=True)
    table.create_checkpoint()
    table.cleanup_metadata()
    read(folder)


def read_all(root: Path) -> None:
    for folder in sorted(root.iterdir()):
        read(folder)


if __name__ == "__main__":
    {"read": read_all, "create": create, "change": change}[sys.argv[1]](Path(sys.argv[2]))
    # The threads of delta-rs and pyarrow may abort the interpreter as it shuts down.
    os._exit(0)
