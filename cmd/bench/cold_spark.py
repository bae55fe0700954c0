"""The same pipelines against Spark, which is started anew for each job and then runs it once more, warm."""

from functools import partial

import all_jobs
import peers
from harness import Settings, print_table, race, require_same, run_weft, verdict

LEAST_SPEED, MOST_MEMORY = 20, 0.25


def run(settings: Settings) -> None:
    table, speeds, shares = [], [], []
    for job in all_jobs.chosen(settings):
        own = all_jobs.prepare(settings, job, settings.rows)
        ours = race(own, {"weft": partial(run_weft, own, job.name)})["weft"]
        with peers.process(peers.on_spark, job, own.work) as spark:
            cold, warm = spark(), spark()
        require_same(own.work / "weft.parquet", peers.result(own.work, "Spark") / "*.parquet")
        speeds.append(cold.wall / ours.wall)
        shares.append(ours.peak_bytes / cold.peak_bytes)
        table.append([f"`{job.name}`", *map(str, (ours, cold, warm)), f"{speeds[-1]:.0f}", f"{shares[-1]:.2f}"])
    print_table(
        f"Against Spark on {settings.rows:,} rows: seconds (CPU seconds, peak MiB)",
        ["job", "weft", "cold Spark", "warm Spark", "speed, times cold Spark's", "memory, as a share of its"],
        table,
    )
    verdict("Least speed", min(speeds), least=LEAST_SPEED)
    verdict("Greatest share of memory", max(shares), most=MOST_MEMORY)
