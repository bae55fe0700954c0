"""Timing, checking and printing, shared by the suites."""

import os
import re
import resource
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb

import launcher

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
THREADS = 2


@dataclass(frozen=True)
class Settings:
    weft: Path
    work: Path
    rows: int
    repeat: int
    # The names of the jobs to run, or none for all.
    jobs: tuple[str, ...] = ()

    def wants(self, job: str) -> bool:
        return not self.jobs or job in self.jobs


@dataclass(frozen=True)
class Timing:
    wall: float
    cpu: float
    peak_bytes: int

    def __str__(self) -> str:
        return f"{self.wall:.2f} ({self.cpu:.2f}, {self.peak_bytes >> 20})"


def run_process(command: Sequence[str | Path], folder: Path) -> Timing:
    """Times a whole process, and stops the benchmark if it fails."""
    return Timing(*launcher.run([str(word) for word in command], str(folder)))


def run_weft(settings: Settings, job: str, flags: Sequence[str] = (), **params: object) -> Timing:
    """Runs jobs/JOB.toml with the parameters, in the work folder."""
    pipeline = settings.work / f"{job}.toml"
    pipeline.write_text((HERE / "jobs" / pipeline.name).read_text())
    # Replacing a large file takes a tenth of a second or more, so no engine is timed doing it.
    (settings.work / "weft.parquet").unlink(missing_ok=True)
    sets = [f"--set={name}={value}" for name, value in params.items()]
    return run_process([settings.weft, "run", pipeline, f"--threads={THREADS}", *flags, *sets], settings.work)


def peak_bytes(pid: int) -> int:
    """The most memory that a running process has held."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) * 1024


def run_here(action: Callable[[], object]) -> Timing:
    """Times a peer that is already loaded in this process."""

    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_SELF)
        return usage.ru_utime + usage.ru_stime

    start, start_cpu = time.perf_counter(), cpu()
    action()
    return Timing(time.perf_counter() - start, cpu() - start_cpu, peak_bytes(os.getpid()))


def race(settings: Settings, runners: dict[str, Callable[[], Timing]], warm: bool = False) -> dict[str, Timing]:
    """Runs each in turn, once to warm up unless they are warm and then for each repeat, and returns their fastest."""
    rounds = [{name: run() for name, run in runners.items()} for _ in range(settings.repeat + (not warm))]
    return {name: min((each[name] for each in rounds[-settings.repeat :]), key=lambda t: t.wall) for name in runners}


def connect() -> duckdb.DuckDBPyConnection:
    database = duckdb.connect(config={"threads": THREADS, "autoinstall_known_extensions": False})
    return database.execute("set enable_progress_bar = false")


def spark_session(folder: Path) -> Any:
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    return (
        SparkSession.builder.master(f"local[{THREADS}]")
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .config("spark.log.level", "ERROR")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.memory", "4g")
        .config("spark.sql.shuffle.partitions", str(4 * THREADS))
        .config("spark.sql.warehouse.dir", str(folder / "warehouse"))
        .getOrCreate()
    )


def quoted(path: Path) -> str:
    """A path as an SQL string."""
    return "'" + str(path).replace("'", "''") + "'"


def require_same(ours: Path, theirs: Path) -> None:
    """Stops the benchmark unless two files hold the same rows. Engines type results differently, so ours decide."""
    database = connect()
    types = database.sql(f"from {quoted(ours)}").types
    if len(types) != len(database.sql(f"from {quoted(theirs)}").types):
        raise SystemExit(f"{ours} and {theirs} differ in their columns")
    columns = ", ".join(f"#{position + 1}::{type}" for position, type in enumerate(types))
    digests = {
        database.sql(f"select count(*), sum(hash({columns})) from {quoted(f)}").fetchone() for f in (ours, theirs)
    }
    if len(digests) > 1:
        a, b = (f"select {columns} from {quoted(file)}" for file in (ours, theirs))
        differing = database.sql(f"(({a}) except all ({b})) union all (({b}) except all ({a})) limit 5").fetchall()
        raise SystemExit(f"{ours} and {theirs} differ, for example in {differing}")


def require_sorted(file: Path, key: str) -> None:
    query = f"select count(*) from (select {key} < lag({key}) over () as falls from {quoted(file)}) where falls"
    if connect().sql(query).fetchone() != (0,):
        raise SystemExit(f"{file} is not sorted by {key}")


def verdict(title: str, figure: float, least: float | None = None, most: float | None = None) -> None:
    """Prints a figure beside its target. A miss does not stop the benchmark."""
    met = (least is None or figure >= least) and (most is None or figure <= most)
    target = f"at most {most}" if least is None else f"at least {least}"
    print(f"\n{title}: {figure:.2f} ({'meets' if met else 'MISSES'} the target of {target}).", flush=True)


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Prints a Markdown table."""
    print(f"\n### {title}\n")
    for cells in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(cells) + " |", flush=True)
