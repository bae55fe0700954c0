"""Whole pipelines, file to file, against the faster of DuckDB and Polars."""

import sys
from contextlib import ExitStack
from statistics import geometric_mean

import all_jobs
import chart
import merges
import peers
from harness import Settings, Timing, print_table, race, require_same, require_sorted, run_weft, verdict
from job import Job

MOST_MEAN, MOST_RATIO = 1.0, 1.5


def measure(settings: Settings, job: Job) -> dict[str, Timing]:
    own = all_jobs.prepare(settings, job, settings.rows)
    with ExitStack() as stack:
        duckdb, *engines = (
            stack.enter_context(peers.process(run, job, own.work))
            for run in (peers.on_duckdb, peers.on_polars, peers.on_polars_in_memory)
        )
        # Polars has two engines, and the one that warms up faster is timed.
        polars = min(engines, key=lambda run: run().wall)
        duckdb()
        best = race(own, {"weft": lambda: run_weft(own, job.name), "DuckDB": duckdb, "Polars": polars}, warm=True)
    for peer in ("DuckDB", "Polars"):
        require_same(own.work / "weft.parquet", peers.result(own.work, peer))
    if job.sorted_by:
        require_sorted(own.work / "weft.parquet", job.sorted_by)
    print(job.name, *(f"{name} {timing}" for name, timing in best.items()), sep=" | ", file=sys.stderr, flush=True)
    return best


def ratio(timings: dict[str, Timing]) -> float:
    return timings["weft"].wall / min(timing.wall for name, timing in timings.items() if name != "weft")


def run(settings: Settings) -> None:
    results = {(job.name, job.title): measure(settings, job) for job in all_jobs.chosen(settings)}
    results |= merges.headline(settings)
    engines = ["weft", "DuckDB", "Polars"]
    print_table(
        f"Pipelines on {settings.rows:,} rows: seconds (CPU seconds, peak MiB)",
        ["job", "what it does", *engines, "weft's time, times the faster peer's"],
        [
            [f"`{name}`", title, *(str(timings.get(engine, "")) for engine in engines), f"{ratio(timings):.2f}"]
            for (name, title), timings in results.items()
        ],
    )
    ratios = {name: ratio(timings) for (name, _), timings in results.items()}
    if ratios:
        verdict("Geometric mean", geometric_mean(ratios.values()), most=MOST_MEAN)
        verdict("Worst job", max(ratios.values()), most=MOST_RATIO)
        chart.write(settings.work / "pipelines.svg", ratios)
