"""Checks that DuckDB and pyarrow find the given rows in weft's folders, and writes them as a folder of pyarrow's."""

import json
import sys

import duckdb
import pyarrow as pa
import pyarrow.dataset as ds

job = json.loads(sys.argv[1])
names = ["id", "name", "zone"]
want = [dict(zip(names, row, strict=True)) for row in job["rows"]]
options = {
    "parquet": "",
    "json": ", columns = {id: 'bigint', name: 'varchar'}",
    "csv": ", header = true, allow_quoted_nulls = false, quote = '\"', escape = '\"', types = {name: 'varchar'}",
}
for kind, folder in job["folders"].items():
    query = f"select id, name, zone from read_{kind}(?, hive_partitioning = true{options[kind]}) order by id"
    rows = duckdb.execute(query, [f"{folder}/**/*.{kind}"]).fetchall()
    assert [list(row) for row in rows] == job["rows"], (kind, rows)

dataset = ds.dataset(job["folders"]["parquet"], partitioning="hive")
assert dataset.to_table().sort_by("id").to_pylist() == want
assert dataset.to_table(filter=ds.field("zone") == "a%20b").num_rows == 1
ds.write_dataset(
    pa.Table.from_pylist(want), job["write"], format="parquet", partitioning=["zone"], partitioning_flavor="hive"
)
