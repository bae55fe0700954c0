"""Plugins against the Python UDFs of DuckDB, Polars and Spark, from Parquet to Parquet, with the deadline on."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any

import udfs
from harness import (
    THREADS,
    Settings,
    connect,
    print_table,
    quoted,
    require_same,
    run_here,
    spark_session,
    verdict,
)
from plugin_jobs import MASK, NET, SLUG, Kernel, Plugin

WARMING_ROWS = 20_000
# The UDFs take seconds for each run.
MOST_REPEATS = 2
PER_VALUE, NUMPY, PANDAS = "per-value", "NumPy", "pandas"


@dataclass(frozen=True)
class Runner:
    name: str
    # Reads a file, and returns the seconds and the file that it wrote.
    run: Callable[[Path], tuple[float, Path]]
    # The kind of UDF, or the plugin.
    form: str | Plugin


def plugin_runner(settings: Settings, plugin: Plugin) -> Runner:
    plugin.install(settings)

    def run(source: Path) -> tuple[float, Path]:
        seconds = plugin.run(settings, source).wall
        return seconds, (settings.work / "weft.parquet").replace(settings.work / f"{plugin.extension}.parquet")

    return Runner(f"weft, {plugin.language} plugin", run, plugin)


def udf_runner(peer: str, form: str, write: Callable[[Path], object], result: Path) -> Runner:
    def run(source: Path) -> tuple[float, Path]:
        result.unlink(missing_ok=True)
        return run_here(lambda: write(source)).wall, result

    return Runner(f"{peer}, {form} UDF", run, form)


def duckdb_udf(kernel: Kernel, form: str, function: Callable[..., Any], result: Path) -> Runner:
    @wraps(function)  # DuckDB counts its parameters
    def of_chunks(*columns: Any) -> Any:
        return function(*(column.combine_chunks() for column in columns))

    database: Any = connect()
    udf, kind = (function, "native") if form == PER_VALUE else (of_chunks, "arrow")
    database.create_function("udf", udf, [kernel.sql_type] * len(kernel.columns), kernel.sql_type, type=kind)
    query = f"copy (select udf({', '.join(kernel.columns)}) from read_parquet(?)) to {quoted(result)}"
    return udf_runner("DuckDB", form, lambda source: database.execute(query, [str(source)]), result)


def polars_udf(kernel: Kernel, form: str, function: Callable[..., Any], result: Path) -> Runner:
    os.environ["POLARS_MAX_THREADS"] = str(THREADS)
    import polars as pl

    def of_series(columns: Any) -> Any:
        if form == PER_VALUE:  # map_elements would make a dict of each row
            return pl.Series(list(map(function, *(column.to_list() for column in columns))), dtype=result_type)
        return pl.Series(function(*(column.to_arrow() for column in columns)))

    names, result_type = list(kernel.columns), pl.String if kernel.sql_type == "varchar" else pl.Float64
    if form == PER_VALUE and len(names) == 1:
        udf = pl.col(names[0]).map_elements(function, result_type)
    else:
        udf = pl.map_batches(names, of_series, result_type, is_elementwise=True)

    def write(source: Path) -> None:
        pl.scan_parquet(source).select(udf).sink_parquet(result, compression="snappy")

    return udf_runner("Polars", form, write, result)


def spark_udfs(spark: Any, kernel: Kernel, work: Path) -> Iterator[Runner]:
    from pyspark.sql.functions import udf
    from pyspark.sql.pandas.functions import pandas_udf

    def runner(form: str, function: Any) -> Runner:
        folder = work / f"spark-{form}"

        def write(source: Path) -> None:
            shutil.rmtree(folder, ignore_errors=True)
            spark.read.parquet(str(source)).select(function(*kernel.columns)).write.parquet(str(folder))

        return udf_runner("Spark", form, write, folder / "*.parquet")

    spark.sparkContext.addPyFile(udfs.__file__)
    wrap_pandas: Any = pandas_udf
    yield runner(PER_VALUE, udf(kernel.per_value, "string", useArrow=False))
    yield runner(PANDAS, wrap_pandas(kernel.with_pandas, "string"))


def agreeing(runners: list[Runner], source: Path) -> list[float]:
    """Runs each in turn, requires equal results, and returns the seconds."""
    seconds, results = zip(*(runner.run(source) for runner in runners), strict=True)
    for result in results[1:]:
        require_same(results[0], result)
    return list(seconds)


def compare(settings: Settings, kernel: Kernel) -> None:
    rows = int(settings.rows * kernel.fraction)
    runners = [plugin_runner(settings, plugin) for plugin in kernel.plugins]
    for form, function in ((PER_VALUE, kernel.per_value), (NUMPY, kernel.with_numpy)):
        for peer in (duckdb_udf, polars_udf):
            if function:
                runners.append(peer(kernel, form, function, settings.work / f"{peer.__name__}-{form}.parquet"))
    with ExitStack() as stack:
        # Spark is slow to start, so it runs only the kernel that has a Python plugin to set against it.
        if kernel.with_pandas:
            os.environ["PYSPARK_PYTHON"] = sys.executable
            runners += spark_udfs(stack.enter_context(spark_session(settings.work)), kernel, settings.work)
        agreeing(runners, kernel.source(settings, WARMING_ROWS))
        rounds = [agreeing(runners, kernel.source(settings, rows)) for _ in range(min(settings.repeat, MOST_REPEATS))]
    best = [(runner, min(seconds)) for runner, *seconds in zip(runners, *rounds, strict=True)]

    def fastest(form: str) -> float:
        return float(min(seconds for runner, seconds in best if runner.form == form))

    print_table(
        f"{kernel.title}, on {rows:,} rows",
        ["runs as", "seconds", "speed, times the fastest per-value UDF"],
        [[runner.name, f"{seconds:.2f}", f"{fastest(PER_VALUE) / seconds:.2f}"] for runner, seconds in best],
    )
    for plugin, (_, seconds) in zip(kernel.plugins, best, strict=False):
        title = f"The speed of {kernel.name} in {plugin.language}, times"
        if plugin.target:
            verdict(f"{title} the fastest per-value UDF", fastest(PER_VALUE) / seconds, least=plugin.target)
        elif plugin.language == "Python":
            verdict(f"{title} Spark's pandas UDF", fastest(PANDAS) / seconds, least=1)


def run(settings: Settings) -> None:
    for kernel in (MASK, SLUG, NET):
        if settings.wants(kernel.name):
            compare(settings, kernel)
