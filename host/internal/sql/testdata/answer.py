"""Fills in Spark's answers to the cases on stdin. Usage: answer.py INPUTS_FOLDER OUTPUT_FILE."""

import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark.errors.exceptions.captured import CapturedException
from pyspark.sql import SparkSession


def load(spark: SparkSession, path: Path) -> Any:
    """Returns a local table, on which Spark computes expressions without starting a job."""
    schema = ",".join(path.with_suffix(".schema").read_text().strip().splitlines())
    frame = spark.read.json(str(path.with_suffix(".jsonl")), schema, mode="FAILFAST")._jdf
    return spark._jsparkSession.createDataFrame(frame.collectAsList(), frame.schema())


def answer(session: Any, case: dict[str, Any]) -> dict[str, Any]:
    session.conf().set("spark.sql.ansi.enabled", str(case["Config"]["ANSI"]))
    session.conf().set("spark.sql.session.timeZone", case["Config"]["time_zone"])
    expression = case["Expr"]
    try:
        frame = session.sql(f"SELECT typeof({expression}) t, CAST({expression} AS STRING) v FROM {case['Input']}")
        rows = [json.loads(row.json()) for row in frame.collect()]
    except (CapturedException, Py4JJavaError):
        return {"Error": "run"}
    return {"Type": rows[0]["t"], "Values": [row["v"] for row in rows]}


def main() -> None:
    cases = json.load(sys.stdin)
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", TZ="UTC")
    with tempfile.TemporaryDirectory() as warehouse:
        spark = (
            SparkSession.builder.master("local[1]")
            .config("spark.ui.enabled", "false")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.driver.extraJavaOptions", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
            .config("spark.sql.warehouse.dir", warehouse)
            .getOrCreate()
        )
        for name in {case["Input"] for case in cases}:
            load(spark, Path(sys.argv[1], name).resolve()).createOrReplaceTempView(name)
        answers = [json.dumps(case | answer(spark._jsparkSession, case)) for case in cases]
        spark.stop()
    Path(sys.argv[2]).write_text("\n".join(answers))


if __name__ == "__main__":
    main()
