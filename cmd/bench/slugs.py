"""One string kernel as a plugin in each language, against the Python UDFs of DuckDB, Polars and Spark."""

import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import data
import slug_udfs
from harness import (
    ROOT,
    THREADS,
    Settings,
    Timing,
    connect,
    print_table,
    quoted,
    require_same,
    run_here,
    run_process,
    run_weft,
    spark_session,
)

CLASSES = {"c": "slug", "rust": "slug", "go": "slug", "python": "slug.Slug"}
TARGETS = {"c": 5, "rust": 5, "go": 3}
CHECKED_ROWS = 50_000
# The UDFs take seconds for each run.
MOST_REPEATS = 2
WORDS = ["The", "quick", "BROWN", "Café", "of", "2024", "Zürich", "(new)", "Report:", "data", "&", "e-mail", "Q3,", ""]
SUMMARY = "count(text) as n, max(text) as last"


@dataclass(frozen=True)
class Runner:
    name: str
    # Reads the first file, and writes to the second either its slugs or, given True, their SUMMARY.
    run: Callable[[Path, Path, bool], Timing]
    per_value: bool = False


def titles(settings: Settings, rows: int) -> Path:
    words = ", ".join(f"{WORDS}[1 + pick(i, {salt}, {len(WORDS)})]" for salt in range(7))
    title = f"concat_ws(' ', {words}, if(i % 3 = 0, '', '#' || i))"
    return data.table(
        settings, "titles", rows, f"case pick(i, 9, 100) when 0 then null when 1 then '?!' else {title} end as text"
    )


def copy_kernels(settings: Settings) -> Path:
    """Copies the kernels and their SDKs, so that building them leaves nothing among the sources."""
    copy = settings.work / "kernels"
    for folder in ("abi", "cmd/bench/kernels"):
        shutil.copytree(ROOT / folder, copy / folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("target"))
    for file in ("go.mod", "go.sum"):
        shutil.copy(ROOT / file, copy)
    shutil.copy(slug_udfs.__file__, copy / "cmd/bench/kernels/python")
    return copy / "cmd/bench/kernels"


def plugin(settings: Settings, kernels: Path, language: str) -> Runner:
    extension, project = f"slug_{language}", kernels / language
    if language != "python":
        run_process([settings.weft, "plugin", "build", project], settings.work)
    run_process([settings.weft, "plugin", "add", project, f"--name={extension}", "--domain=default"], settings.work)

    def run(source: Path, result: Path, summarise: bool) -> Timing:
        params = {"input": source, "extension": extension, "class": CLASSES[language]}
        timing = run_weft(settings, "slug_summary" if summarise else "slug_rows", (), **params)
        (settings.work / "weft.parquet").replace(result)
        return timing

    return Runner(f"weft, {language.capitalize()} plugin", run)


def in_process(name: str, action: Callable[[Path, Path, bool], object], per_value: bool) -> Runner:
    return Runner(name, lambda *args: run_here(partial(action, *args)), per_value)


def duckdb_udf(per_value: bool) -> Runner:
    database: Any = connect()
    function, kind = (slug_udfs.of_value, "native") if per_value else (slug_udfs.of_chunks, "arrow")
    database.create_function("slug", function, ["varchar"], "varchar", type=kind)

    def run(source: Path, result: Path, summarise: bool) -> None:
        slugs = f"select slug(text) as text from {quoted(source)}"
        database.execute(f"copy (select {SUMMARY if summarise else 'text'} from ({slugs})) to {quoted(result)}")

    return in_process(f"DuckDB, {'per-value' if per_value else 'NumPy'} UDF", run, per_value)


def polars_udf(per_value: bool) -> Runner:
    os.environ["POLARS_MAX_THREADS"] = str(THREADS)
    import polars as pl

    text = pl.col("text")
    if per_value:
        slug = text.map_elements(slug_udfs.of_value, pl.String)
    else:
        slug = text.map_batches(lambda s: pl.Series(slug_udfs.of_arrow(s.to_arrow())), pl.String, is_elementwise=True)

    def run(source: Path, result: Path, summarise: bool) -> None:
        slugs = pl.scan_parquet(source).select(slug)
        (slugs.select(n=text.count(), last=text.max()) if summarise else slugs).sink_parquet(result)

    return in_process(f"Polars, {'per-value' if per_value else 'NumPy'} UDF", run, per_value)


def spark_udf(spark: Any, kind: str) -> Runner:
    from pyspark.sql import functions
    from pyspark.sql.pandas.functions import arrow_udf, pandas_udf

    forms: dict[str, tuple[Any, Any]] = {
        "per-value": (functions.udf, slug_udfs.of_value),
        "NumPy": (arrow_udf, slug_udfs.of_arrow),
        "pandas": (pandas_udf, slug_udfs.of_pandas),
    }
    wrap, function = forms[kind]
    slug, writer = wrap(function, "string"), connect()

    def run(source: Path, result: Path, summarise: bool) -> None:
        slugs = spark.read.parquet(str(source)).select(slug("text").alias("text"))
        table = (slugs.selectExpr(*SUMMARY.split(", ")) if summarise else slugs).toArrow()
        writer.from_arrow(table).write_parquet(str(result))

    return in_process(f"Spark, {kind} UDF", run, kind == "per-value")


def agreeing(settings: Settings, runners: list[Runner], source: Path, summarise: bool) -> list[float]:
    """Runs each in turn, requires equal results, and returns the seconds."""
    results = [settings.work / f"slugs-{i}.parquet" for i in range(len(runners))]
    timings = [runner.run(source, result, summarise) for runner, result in zip(runners, results, strict=True)]
    for result in results[1:]:
        require_same(results[0], result)
    return [timing.wall for timing in timings]


def run(settings: Settings) -> None:
    os.environ["PYSPARK_PYTHON"] = sys.executable
    rows = settings.rows // 5
    kernels = copy_kernels(settings)
    plugins = [plugin(settings, kernels, language) for language in CLASSES]
    with spark_session(settings.work) as spark:
        spark.sparkContext.addPyFile(slug_udfs.__file__)
        runners = [*plugins, duckdb_udf(True), polars_udf(True), spark_udf(spark, "per-value")]
        runners += [duckdb_udf(False), polars_udf(False), spark_udf(spark, "NumPy"), spark_udf(spark, "pandas")]
        # Comparing every slug also warms each runner up.
        agreeing(settings, runners, titles(settings, CHECKED_ROWS), False)
        source = titles(settings, rows)
        rounds = [agreeing(settings, runners, source, True) for _ in range(min(settings.repeat, MOST_REPEATS))]
    best = [min(seconds) for seconds in zip(*rounds, strict=True)]
    per_value = min(seconds for runner, seconds in zip(runners, best, strict=True) if runner.per_value)
    targets = [f"at least {TARGETS[language]}" if language in TARGETS else "" for language in CLASSES]
    targets += [""] * (len(runners) - len(targets))
    print_table(
        f"A string kernel: slug, on {rows:,} rows of Parquet",
        ["runs as", "seconds", "speed, times the fastest per-value UDF", "target"],
        [[r.name, f"{s:.2f}", f"{per_value / s:.2f}", t] for r, s, t in zip(runners, best, targets, strict=True)],
    )
    python, pandas_udf = best[len(plugins) - 1], best[-1]
    print(f"\nThe Python plugin is {pandas_udf / python:.2f} times as fast as Spark's pandas UDF (target: at least 1).")
