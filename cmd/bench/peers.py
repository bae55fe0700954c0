"""Runs jobs on DuckDB, Polars and Spark, each in a process of its own, so that its CPU time and memory are its own."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import polars as pl

from all_jobs import JOBS
from harness import THREADS, Timing, connect, peak_bytes, quoted, run_here, spark_session
from job import Job


def inputs(job: Job, folder: Path) -> dict[str, Path]:
    return {Path(file).stem: folder / "data" / file for file in job.files}


def result(folder: Path, peer: str) -> Path:
    """Where a peer writes. Spark makes a folder of that name."""
    return folder / f"{peer.lower()}.parquet"


@cache
def duckdb_database() -> Any:
    return connect()


@cache
def idle_bytes() -> int:
    return peak_bytes(os.getpid())


def run_loaded(action: Callable[[], object]) -> Timing:
    """Leaves out the memory that Python and its modules held before the first job."""
    idle, timing = idle_bytes(), run_here(action)
    return replace(timing, peak_bytes=timing.peak_bytes - idle)


def on_duckdb(job: Job, folder: Path) -> Timing:
    database = duckdb_database()
    result(folder, "DuckDB").unlink(missing_ok=True)
    tables = ", ".join(f"{name} as not materialized (from {quoted(p)})" for name, p in inputs(job, folder).items())
    return run_loaded(lambda: database.execute(f"copy (with {tables} {job.sql}) to {quoted(result(folder, 'DuckDB'))}"))


def on_polars_engine(job: Job, folder: Path, engine: Any) -> Timing:
    def scan(path: Path) -> Any:
        if path.suffix == ".csv":
            return pl.scan_csv(path, try_parse_dates=True)
        return pl.scan_ndjson(path) if path.suffix == ".jsonl" else pl.scan_parquet(path)

    def run() -> None:
        frame = job.polars(**{name: scan(path) for name, path in inputs(job, folder).items()})
        frame.sink_parquet(result(folder, "Polars"), compression="snappy", engine=engine)

    result(folder, "Polars").unlink(missing_ok=True)
    return run_loaded(run)


def on_polars(job: Job, folder: Path) -> Timing:
    return on_polars_engine(job, folder, "streaming")


def on_polars_in_memory(job: Job, folder: Path) -> Timing:
    return on_polars_engine(job, folder, "in-memory")


def java_usage(spark: Any) -> tuple[float, int]:
    """The CPU seconds and the peak memory of Spark's virtual machine so far."""
    pid = spark.sparkContext._gateway.proc.pid
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"), peak_bytes(pid)


@cache
def running_spark(folder: Path) -> Any:
    return spark_session(folder)


def on_spark(job: Job, folder: Path) -> Timing:
    """The first call in a process starts Spark, and counts that."""
    shutil.rmtree(result(folder, "Spark"), ignore_errors=True)
    start, warm = time.perf_counter(), running_spark.cache_info().currsize > 0
    spark = running_spark(folder)
    cpu_before = java_usage(spark)[0] if warm else 0
    for name, path in inputs(job, folder).items():
        reader = spark.read.format(path.suffix[1:].replace("jsonl", "json"))
        reader.load(str(path), header=True, inferSchema=True).createOrReplaceTempView(name)
    spark.sql(job.spark_sql or job.sql).write.parquet(str(result(folder, "Spark")))
    cpu, peak = java_usage(spark)
    return Timing(time.perf_counter() - start, cpu - cpu_before, peak)


@contextmanager
def process(run: Callable[[Job, Path], Timing], job: Job, folder: Path) -> Iterator[Callable[[], Timing]]:
    """Gives a function that runs the job again in one new process."""
    # Polars reads this when the new process loads it.
    os.environ["POLARS_MAX_THREADS"] = str(THREADS)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        yield lambda: pool.submit(run_named, run, job.name, folder).result()


def run_named(run: Callable[[Job, Path], Timing], name: str, folder: Path) -> Timing:
    return run(JOBS[name], folder)
