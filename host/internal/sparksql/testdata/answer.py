"""Computes the groups of printed expressions on stdin. Usage: answer.py OUTPUT_FILE."""

import json
import logging
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

from py4j.java_gateway import is_instance_of
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

Answer = dict[str, Any]
PER_QUERY = 48


def failure(spark: SparkSession, error: Any) -> Answer:
    """Describes the innermost cause that has a condition, or else the innermost of all."""
    chain = [getattr(error, "_origin", None) or error.java_exception]
    while (cause := chain[0].getCause()) is not None:
        chain.insert(0, cause)
    for cause in chain:
        if (
            is_instance_of(spark.sparkContext._gateway, cause, "org.apache.spark.SparkThrowable")
            and cause.getCondition()
        ):
            params = {name: str(value) for name, value in cause.getMessageParameters().items()}
            found = {"Class": cause.getCondition(), "Message": cause.getMessage(), "Params": params}
            for context in list(cause.getQueryContext())[:1]:
                found |= {"Fragment": context.fragment(), "Start": context.startIndex()}
            return found
    return {"Message": chain[0].getMessage() or chain[0].toString()}


def ask(spark: SparkSession, group: dict[str, Any], expressions: list[str]) -> list[Answer]:
    """Computes the expressions in one query, or in halves if that fails."""
    columns = ", ".join(f"{sql} AS c{i}" for i, sql in enumerate(expressions))
    try:
        frame = spark.sql(f"SELECT {columns}, {'0' if group['Folds'] else 'place'} AS place FROM input")
        texts = ", ".join(f"hex(CAST(c{i} AS string))" for i in range(len(expressions)))
        rows = sorted((row[0], row[1]) for row in frame.selectExpr("place", f"array({texts})").collect())
        types = [field.dataType().catalogString() for field in frame._jdf.schema().fields()]
    except (PySparkException, Py4JJavaError) as error:
        if len(expressions) == 1:
            return [{"Failure": failure(spark, error)}]
        half = len(expressions) // 2
        return ask(spark, group, expressions[:half]) + ask(spark, group, expressions[half:])
    return [{"Type": types[i], "Values": [values[i] for _, values in rows]} for i in range(len(expressions))]


def answer(spark: SparkSession, group: dict[str, Any]) -> list[Answer]:
    # Without this Spark would interpret the expressions while it plans, and not run the code that it makes.
    group["Session"]["spark.sql.optimizer.excludedRules"] += (
        ",org.apache.spark.sql.catalyst.optimizer.ConvertToLocalRelation"
    )
    for name, value in group["Session"].items():
        spark.conf.set(name, value)
    spark.sql(group["Input"]).createOrReplaceTempView("input")
    expressions, step = group["Expressions"], 1 if group["Fails"] else PER_QUERY
    return [each for at in range(0, len(expressions), step) for each in ask(spark, group, expressions[at : at + step])]


def main() -> None:
    groups = json.load(sys.stdin)
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", TZ="UTC")
    logging.disable()
    with tempfile.TemporaryDirectory() as warehouse:
        spark = (
            SparkSession.builder.master("local[1]")
            .config("spark.ui.enabled", "false")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.driver.extraJavaOptions", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
            .config("spark.sql.warehouse.dir", warehouse)
            .config("spark.sql.shuffle.partitions", "1")
            .config("spark.sql.adaptive.enabled", "false")
            .getOrCreate()
        )
        spark.sparkContext.setLogLevel("OFF")
        answers = [answer(spark, group) for group in groups]
        spark.stop()
    Path(sys.argv[1]).write_text(json.dumps(answers))


if __name__ == "__main__":
    main()
