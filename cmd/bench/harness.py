"""Timing, checking and printing, shared by the suites."""

import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import duckdb

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
THREADS = 2


@dataclass(frozen=True)
class Settings:
    weft: Path
    work: Path
    rows: int
    repeat: int


@dataclass(frozen=True)
class Timing:
    wall: float
    cpu: float
    # Known only for what runs as a process of its own.
    peak_bytes: int | None = None


def run_process(command: Sequence[str | Path], folder: Path) -> Timing:
    """Times a whole process, and stops the benchmark if it fails."""
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            output.seek(0)
            raise SystemExit(f"{' '.join(map(str, command))} failed:\n{output.read().decode(errors='replace')}")
    return Timing(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


def run_weft(settings: Settings, job: str, flags: Sequence[str] = (), **params: object) -> Timing:
    """Runs jobs/JOB.toml with the parameters, in the work folder."""
    pipeline = settings.work / f"{job}.toml"
    pipeline.write_text((HERE / "jobs" / pipeline.name).read_text())
    sets = [f"--set={name}={value}" for name, value in params.items()]
    return run_process([settings.weft, "run", pipeline, f"--threads={THREADS}", *flags, *sets], settings.work)


def run_here(action: Callable[[], object]) -> Timing:
    """Times a peer that is already loaded in this process."""

    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_SELF)
        return usage.ru_utime + usage.ru_stime

    start, start_cpu = time.perf_counter(), cpu()
    action()
    return Timing(time.perf_counter() - start, cpu() - start_cpu)


def race(settings: Settings, runners: dict[str, Callable[[], Timing]]) -> dict[str, Timing]:
    """Runs each in turn, once to warm up and then for each repeat, and returns the fastest run of each."""
    rounds = [{name: run() for name, run in runners.items()} for _ in range(settings.repeat + 1)]
    return {name: min((each[name] for each in rounds[1:]), key=lambda t: t.wall) for name in runners}


def connect() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"threads": THREADS, "autoinstall_known_extensions": False})


def quoted(path: Path) -> str:
    """A path as an SQL string."""
    return "'" + str(path).replace("'", "''") + "'"


def require_same(ours: Path, theirs: Path) -> None:
    """Stops the benchmark unless two files hold the same rows."""
    a, b = f"from {quoted(ours)}", f"from {quoted(theirs)}"
    differing = connect().sql(f"(({a}) except all ({b})) union all (({b}) except all ({a})) limit 5").fetchall()
    if differing:
        raise SystemExit(f"{ours} and {theirs} differ, for example in {differing}")


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Prints a Markdown table."""
    print(f"\n### {title}\n")
    for cells in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(cells) + " |", flush=True)
