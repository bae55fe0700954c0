"""What a benchmark job is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Job:
    """The same work for each engine. weft's pipeline is jobs/NAME.toml."""

    name: str
    title: str
    # The files that it reads, with the query that makes each. A file's stem is its name in sql and polars.
    files: Mapping[str, Callable[[int], str]]
    sql: str
    # Takes each file as a lazy frame, and returns one.
    polars: Callable[..., Any]
    # Set where Spark's dialect differs from DuckDB's.
    spark_sql: str = ""
    # The column that the result is sorted by, if it is.
    sorted_by: str = ""
