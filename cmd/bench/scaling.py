"""How weft's time and memory follow the number of threads and of rows."""

from functools import partial
from statistics import geometric_mean

import all_jobs
from harness import THREADS, Settings, print_table, race, run_weft, verdict

LEAST_SPEED_UP, MOST_GROWTH, MOST_STREAMING_GROWTH = 1.8, 12, 1.25
STREAMING = ["few_groups", "strings", "dates", "q1"]


def run(settings: Settings) -> None:
    table, speed_ups, growths = [], [], []
    for job in all_jobs.chosen(settings):
        small, usual = (all_jobs.prepare(settings, job, rows) for rows in (settings.rows // 10, settings.rows))
        runners = {"small": partial(run_weft, small, job.name), "usual": partial(run_weft, usual, job.name)}
        best = race(settings, runners | {"alone": partial(run_weft, usual, job.name, ["--threads=1"])}, warm=True)
        speed_ups.append(best["alone"].wall / best["usual"].wall)
        growths.append(best["usual"].wall / best["small"].wall)
        seconds = [f"{best[name].wall:.2f}" for name in ("small", "usual", "alone")]
        table.append([f"`{job.name}`", *seconds, f"{growths[-1]:.1f}", f"{speed_ups[-1]:.2f}"])
    sizes = [f"{settings.rows // 10:,} rows", f"{settings.rows:,}"]
    print_table("Scaling, in seconds", ["job", *sizes, "on 1 thread", "growth", f"gain of {THREADS} threads"], table)
    verdict("Geometric mean of the gain", geometric_mean(speed_ups), least=LEAST_SPEED_UP)
    verdict("Least gain", min(speed_ups), least=LEAST_SPEED_UP)
    verdict("Greatest growth", max(growths), most=MOST_GROWTH)
    five_times(settings)


def five_times(settings: Settings) -> None:
    table, peaks = [], []
    for job in all_jobs.chosen(settings):
        if job.name not in [*STREAMING, "revenue", "pair_groups", "sort"]:
            continue
        usual, large = (run_weft(all_jobs.prepare(settings, job, settings.rows * n), job.name) for n in (1, 5))
        memory = large.peak_bytes / usual.peak_bytes
        peaks += [memory] if job.name in STREAMING else []
        table.append([f"`{job.name}`", str(usual), str(large), f"{large.wall / usual.wall:.1f}", f"{memory:.2f}"])
    sizes = [f"{settings.rows:,} rows", f"{settings.rows * 5:,}"]
    print_table("Growth: seconds (CPU seconds, peak MiB)", ["job", *sizes, "time", "memory"], table)
    if peaks:
        verdict("Greatest growth of a streaming job's memory", max(peaks), most=MOST_STREAMING_GROWTH)
