"""Copies each Avro file of a folder through fastavro, and checks the values in the file named known."""

import sys
from pathlib import Path

import fastavro

folder = Path(sys.argv[1])
for path in folder.glob("*.avro"):
    with path.open("rb") as source, Path(f"{path}.copy").open("wb") as copy:
        rows = fastavro.reader(source)
        fastavro.writer(copy, rows.writer_schema, rows, codec=rows.codec, sync_interval=500)

with (folder / "known").open("rb") as source:
    values = [str(value) for row in fastavro.reader(source) for value in row.values()]
assert values == ["-1.25", "3.50", "1969-12-31", "1970-01-01 00:00:00.000001+00:00", ""], values
