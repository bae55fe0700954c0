"""Has Spark, in a JVM that is not in UTC, read weft.orc with and without filters, and write its own copy.

text.json holds each value as weft spells it.
"""

import json
import sys
from pathlib import Path

from pyspark.sql import SparkSession


def start() -> SparkSession:
    return (
        SparkSession.builder.master("local[1]")
        .config("spark.ui.enabled", "false")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.extraJavaOptions", "-Duser.timezone=America/Los_Angeles -XX:TieredStopAtLevel=1")
        .config("spark.sql.session.timeZone", "UTC")
        .config("spark.sql.codegen.wholeStage", "false")
        .getOrCreate()
    )


def literals(kind: str, texts: list[str | None]) -> list[str]:
    return ["null" if text is None else f"cast('{text}' as {kind})" for text in texts]


def conditions(name: str, kind: str, texts: list[str | None]) -> list[str]:
    """Returns filters that Spark pushes down. Each stripe has few rows, so a list tries every stripe's bloom filter."""
    values = [value for value in literals(kind, texts) if value != "null"]
    return [
        f"{name} in ({', '.join(values[0::2])})",
        f"{name} in ({', '.join(values[1::2])}) or {name} is null",
        f"{name} >= {values[1]}",
        f"{name} <= {values[2]} or {name} = {values[-1]}",
    ]


def check(spark: SparkSession, folder: Path) -> list[str]:
    texts = json.loads((folder / "text.json").read_text())
    rows = spark.read.orc(str(folder / "weft.orc"))
    scalars = [(name, kind) for name, kind in rows.dtypes[1:] if "<" not in kind]
    equalities = [f"{name} <=> array({', '.join(literals(kind, texts[name]))})[id]" for name, kind in scalars]
    equalities.append("st.day <=> day and st.n <=> n")
    seen = rows.selectExpr("ts", "a", *equalities).collect()
    faults = [f"false: {text}" for place, text in enumerate(equalities, 2) if not all(row[place] for row in seen)]
    if [item for row in seen for item in row.a] != [row.ts for row in seen]:
        faults.append("the arrays hold other times")
    filters = [condition for name, kind in scalars for condition in conditions(name, kind, texts[name])]
    truths = rows.selectExpr("id", *filters).collect()
    for place, condition in enumerate(filters, 1):
        kept = [row[0] for row in rows.where(condition).select("id").collect()]
        matching = [row[0] for row in truths if row[place]]
        if kept != matching:
            faults.append(f"{condition}: kept {kept}, want {matching}")
    old = "timestamp_seconds(get(array(-62135596800, -30610224000, -2745446400, -2208988801), id)) old"
    rows.selectExpr("*", old).write.option("orc.bloom.filter.columns", "*").orc(str(folder / "spark"))
    return faults


if __name__ == "__main__":
    sys.exit("\n".join(check(start(), Path(sys.argv[1]))) or None)
