"""Checks that Spark finds, in each table in a folder, the rows that it computes itself."""

import json
import os
import sys
import tempfile
from pathlib import Path
from urllib.parse import unquote

from pyspark.sql import SparkSession

COLUMNS = (
    "n bigint, turn bigint, id bigint, name string, price decimal(12,3), share double, even boolean, day date, "
    "seen timestamp, zone string"
)
EXPECTED = """
select n, turn, n as id,
  case n % 5 when 0 then null when 1 then 'a,"é"' else concat('n', n, '-', turn) end as name,
  cast(n / 8 - 9 as decimal(12,3)) as price, cast(n as double) / 4 as share, n % 2 = 0 as even,
  date_add(date'1969-12-01', cast(n as int)) as day, timestamp_micros(n * 86400123000 - 864000000000) as seen,
  case (n + turn) % 3 when 0 then null when 1 then 'a b/c=%' else 'north' end as zone
from (select id as n, if(id % 3 = 0, 1L, 0L) as turn from range(200))
"""
# They meet partitions, buckets, bloom filters and the statistics of each type.
FILTERS = [
    "true",
    "zone = 'a b/c=%' and price between -1.5 and 2.125 and share > 16",
    "id in (7, 99, 198)",
    "name = 'n42-1' or name is null",
    "day < date'1970-01-02' and seen <= timestamp'1969-12-31 00:00:01.107' and even",
]


def delta_files(table: Path) -> list[str]:
    live = set()
    for commit in sorted(table.glob("_delta_log/*.json")):
        for action in map(json.loads, commit.read_text().splitlines()):
            if "add" in action:
                live.add(action["add"]["path"])
            if "remove" in action:
                live.remove(action["remove"]["path"])
    return [str(table / unquote(path)) for path in live]


def found(spark: SparkSession, view: str) -> list[str]:
    query = " union all ".join(f"select {i}, * from {view} where {test}" for i, test in enumerate(FILTERS))
    return sorted(repr(tuple(row)) for row in spark.sql(query).collect())


def check(spark: SparkSession, tables: Path) -> None:
    spark.sql(EXPECTED).createTempView("expected")
    want = found(spark, "expected")
    assert {row[1] for row in want} == {str(i) for i in range(len(FILTERS))}, "a filter finds nothing"
    views = []
    for kind in ("parquet", "orc", "json", "csv"):
        options = "options (header true, escape '\"')" if kind == "csv" else ""
        spark.sql(
            f"create table bucketed_{kind} ({COLUMNS}) using {kind} {options} partitioned by (zone) "
            f"clustered by (id) into 4 buckets location '{tables / kind}'"
        )
        spark.sql(f"alter table bucketed_{kind} recover partitions")
        views.append(f"bucketed_{kind}")
    for kind in ("parquet", "orc"):
        spark.read.format(kind).load(str(tables / kind)).createTempView(f"plain_{kind}")
        views.append(f"plain_{kind}")
    delta = tables / "delta"
    spark.read.option("basePath", str(delta)).parquet(*delta_files(delta)).createTempView("delta_files")
    for view in [*views, "delta_files"]:
        got = found(spark, view)
        assert got == want, (view, len(got), sorted(set(got) - set(want))[:3], sorted(set(want) - set(got))[:3])


def main() -> None:
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    with tempfile.TemporaryDirectory() as warehouse:
        spark = (
            SparkSession.builder.master("local[1]")
            .config("spark.ui.enabled", "false")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.driver.bindAddress", "127.0.0.1")
            .config("spark.driver.extraJavaOptions", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
            .config("spark.sql.warehouse.dir", warehouse)
            .config("spark.sql.session.timeZone", "UTC")
            .config("spark.sql.codegen.wholeStage", "false")
            .config("spark.sql.sources.bucketing.autoBucketedScan.enabled", "false")
            .getOrCreate()
        )
        try:
            check(spark, Path(sys.argv[1]))
        finally:
            spark.stop()


main()
