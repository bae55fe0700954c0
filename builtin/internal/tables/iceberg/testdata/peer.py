"""Reads and writes tables with pyiceberg and delta-rs, for peers_test.go."""

import datetime as dt
import os
import sys
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

COLUMNS = ["id", "b", "t", "s", "l", "f", "d", "n", "w", "odd name", "raw", "day", "at", "wall", "a", "m", "r"]
VALUES = [
    [1, True, -128, -300, 2**63 - 1, 1.5, -2.5, Decimal("-123.45"), Decimal("1844674407370955.1616")]
    + ["a/b=c %20 ë?#", b"ab", dt.date(1969, 12, 31), dt.datetime(1969, 12, 31, 23, 59, 59, 999999, dt.UTC)]
    + [dt.datetime(1970, 1, 1, 0, 0, 0, 1), [1, None], [("k", 1)], {"x": 1, "y": ["y"]}],
    [2, False, 127, 300, -1, -1.0, 1e10, Decimal("1.28"), Decimal("-0.0001")]
    + ["é" * 40, b"z", dt.date(2024, 10, 4), dt.datetime(2023, 11, 14, 22, 13, 20, 123456, dt.UTC)]
    + [dt.datetime(2023, 11, 14, 22, 13, 20), [], [], {"x": None, "y": None}],
    [3] + [None] * 16,
]
FILTERED = {"flat": COLUMNS[1:14], "parts": ["b", "t", "l", "d", "odd name", "day", "at", "wall"]}
FILTERED |= {"narrow": ["n"], "wide": ["w", "f", "s"]}
ROWS = [dict(zip(COLUMNS, values, strict=True)) for values in VALUES]


def same(rows, want):
    got = sorted(rows.to_pylist(), key=lambda row: row["id"])
    assert got == want, (got, want)


def read(folder):
    from pyiceberg.expressions import EqualTo, IsNull
    from pyiceberg.table import StaticTable

    for name in [f"{kind}/{name}" for kind in ["iceberg", "uniform"] for name in FILTERED]:
        table = StaticTable.from_metadata(f"{folder}/{name}")
        same(table.scan().to_arrow(), ROWS)
        for column in FILTERED[name.split("/")[1]]:
            for row in ROWS:
                scan = table.scan(IsNull(column) if row[column] is None else EqualTo(column, row[column]))
                # A Delta log, from which UniForm takes its bounds, has none for binary columns.
                unbounded = name.startswith("uniform") and column == "raw" and row[column] is not None
                assert len(list(scan.plan_files())) == (2 if unbounded else 1), (name, column, row[column])
                same(scan.to_arrow(), [row])


def read_delta(folder):
    from deltalake import DeltaTable

    # delta-rs cannot read a negative decimal in a partition.
    for name in ["flat", "parts"]:
        table = DeltaTable(f"{folder}/uniform/{name}")
        same(table.to_pyarrow_table(), ROWS)
        same(table.to_pyarrow_table(filters=[("t", "=", 127)]), ROWS[1:2])


def catalog_of(folder):
    from pyiceberg.catalog.sql import SqlCatalog

    return SqlCatalog("default", uri=f"sqlite:///{folder}/catalog.db", warehouse=f"file://{folder}")


def append(table, *rows):
    table.append(pa.Table.from_pylist(list(rows), table.schema().as_arrow()))


def write(folder):
    from pyiceberg.transforms import BucketTransform, DayTransform
    from pyiceberg.types import DoubleType, LongType, StringType

    catalog = catalog_of(folder)
    ours = catalog.load_table("s.ours")
    first = ours.current_snapshot().snapshot_id
    append(ours, {"id": 2})
    ours.maintenance.expire_snapshots().by_id(first).commit()

    nested = pa.struct([("was", pa.float32())])
    columns = [pa.field("id", pa.int32(), False), ("kind", pa.string()), ("r", nested), ("x", pa.string())]
    evolved = catalog.create_table("s.evolved", pa.schema(columns))
    append(evolved, *({"id": i, "kind": kind, "r": {"was": i + 0.5}, "x": "old"} for i, kind in [(1, "a"), (2, "b")]))
    evolved.update_schema().update_column("id", LongType()).update_column("r.was", DoubleType()).commit()
    evolved.update_schema().rename_column("kind", "sort").rename_column("r.was", "now").delete_column("x").commit()
    evolved.update_schema().add_column("x", StringType()).commit()
    evolved.update_spec().add_identity("sort").commit()
    append(evolved, {"id": 3, "sort": "a", "r": {"now": 3.5}, "x": "new"})

    only_id = pa.schema([("id", pa.int64())])
    catalog.create_table("s.empty", only_id)
    old = catalog.create_table("s.old", only_id, properties={"format-version": "1"})
    append(old, {"id": 1})
    append(old, {"id": 2})

    plain = pa.table({"id": [1], "r": [{"a": 2}]})
    imported = catalog.create_table("s.imported", plain.schema)
    pq.write_table(plain, f"{folder}/s/imported/plain.parquet")
    imported.add_files([f"{folder}/s/imported/plain.parquet"])
    imported.update_schema().rename_column("id", "key").rename_column("r.a", "b").commit()

    transformed = catalog.create_table("s.transformed", pa.schema([("id", pa.int64()), ("day", pa.date32())]))
    append(transformed, {"id": 1, "day": dt.date(2020, 1, 2)}, {"id": 2, "day": dt.date(2021, 1, 2)})
    transformed.update_spec().add_field("id", BucketTransform(4)).add_field("day", DayTransform()).commit()


def check(folder):
    catalog = catalog_of(folder)
    same(catalog.load_table("s.ours").scan().to_arrow(), [{"id": 1}, {"id": 2}, {"id": 3}])
    same(catalog.load_table("s.empty").scan().to_arrow(), [{"id": 1}])
    evolved = catalog.load_table("s.evolved")
    want = [{"id": 1, "sort": "a", "r": {"now": 9.5}, "x": None}, {"id": 3, "sort": "a", "r": {"now": 3.5}, "x": "new"}]
    same(evolved.scan("sort = 'a'").to_arrow(), want)
    evolved.delete("id = 2")
    same(evolved.scan().to_arrow(), want)


if __name__ == "__main__":
    {"read": read, "read-delta": read_delta, "write": write, "check": check}[sys.argv[1]](sys.argv[2])
    os._exit(0)  # the threads of delta-rs can abort an interpreter that is shutting down
