"""Seeded tables. DuckDB writes them, so that weft reads files that it did not lay out itself."""

from pathlib import Path

from harness import Settings, connect, quoted

# pick(i, salt, n) is a number below n that depends only on its arguments.
PICK = "create macro pick(i, salt, n) as (hash(i * 1000 + salt) % n)::bigint"
FORMATS = {".parquet": "parquet", ".csv": "csv", ".jsonl": "json"}


def write(path: Path, query: str) -> Path:
    """Writes a query's rows in the format of the path's extension, unless the file is already there."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".part")
        database = connect()
        database.sql(PICK)
        database.sql(f"copy ({query}) to {quoted(unfinished)} (format {FORMATS[path.suffix]})")
        unfinished.rename(path)
    return path


def select(rows: int, columns: str) -> str:
    """A query that computes the columns for each i below rows."""
    return f"select {columns} from range({rows}) t(i)"


def table(settings: Settings, name: str, rows: int, columns: str) -> Path:
    """Returns a Parquet file with the columns computed for each i below rows."""
    return write(settings.work / "data" / f"{name}-{rows}.parquet", select(rows, columns))
