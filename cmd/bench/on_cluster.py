"""weft's Spark engine against hand-written PySpark, on one warm cluster with a master and two workers."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from uuid import uuid4

import all_jobs
import merges
import peers
import warm_spark
from harness import (
    HERE,
    Settings,
    Timing,
    connect,
    print_table,
    quoted,
    race,
    require_same,
    run_process,
    run_weft,
    verdict,
)
from job import Job
from plugin_jobs import C_SLUG, SLUG

PIPELINES = ("revenue", "few_groups", "large_join")
MOST_TIME, LEAST_PLUGIN_SPEED = 1.2, 2
# Spark takes seconds for each run, so it warms up on a share of the rows, and the slower jobs take a share too.
MOST_REPEATS, WARMING_SHARE, PLUGIN_SHARE, MERGE_SHARE = 2, 0.1, 0.4, 0.2
ON_SPARK = ["--engine=spark"]


@dataclass(frozen=True)
class Measured:
    name: str
    inputs: list[Path]
    weft: float
    by_hand: float | None = None

    def cells(self) -> list[str]:
        rows = sum(connect().sql(f"select count(*) from {quoted(file)}").fetchall()[0][0] for file in self.inputs)
        size, core_seconds = sum(file.stat().st_size for file in self.inputs), self.weft * warm_spark.CORES
        peer = [f"{self.by_hand:.2f}", f"{self.weft / self.by_hand:.2f}"] if self.by_hand else ["", ""]
        rates = [f"{rows / core_seconds:,.0f}", f"{size / core_seconds / 1e6:.1f}"]
        return [f"`{self.name}`", f"{rows:,}", f"{self.weft:.2f}", *peer, *rates]


def into_table(settings: Settings, job: str, inputs: Path, **params: object) -> Timing:
    """Runs jobs/JOB.toml on Spark, with a new Parquet table in place of its file, and moves that to the folder weft."""
    name, pipeline = f"t{uuid4().hex}", settings.work / f"{job}.toml"
    target = f'table = "bench.{name}"\nformat = "parquet"\npath = "{name}"'
    text = (HERE / "jobs" / pipeline.name).read_text()
    pipeline.write_text(text.replace('path = "weft.parquet"', target).replace('"data/', f'"{inputs}/'))
    sets = [f"--set={key}={value}" for key, value in params.items()]
    timing = run_process([settings.weft, "run", pipeline, *ON_SPARK, *sets], settings.work)
    shutil.rmtree(settings.work / "weft", ignore_errors=True)
    (settings.work / name).rename(settings.work / "weft")
    return timing


def against(settings: Settings, name: str, ours: Callable[[], Timing], inputs: dict[str, Path], sql: str) -> Measured:
    theirs = partial(warm_spark.by_hand, settings.work, inputs, sql, settings.work / "pyspark")
    timings = race(settings, {"weft": ours, "PySpark": theirs}, warm=True)
    require_same(settings.work / "weft/**/*.parquet", settings.work / "pyspark/*.parquet")
    return Measured(name, list(inputs.values()), timings["weft"].wall, timings["PySpark"].wall)


def compiled(job: Job, shared: Settings, settings: Settings) -> Measured:
    folder = all_jobs.prepare(shared, job, settings.rows).work
    ours = partial(into_table, settings, job.name, folder / "data")
    return against(settings, job.name, ours, peers.inputs(job, folder), job.spark_sql or job.sql)


def plugin(shared: Settings, settings: Settings) -> Measured:
    source = SLUG.source(shared, int(settings.rows * PLUGIN_SHARE))
    params = {"input": source, "extension": C_SLUG.extension, "class": C_SLUG.text_class}
    ours = partial(into_table, settings, "text_plugin", source.parent, **params)
    return against(settings, "slug", ours, {"texts": source}, "select slug(text) as text from texts")


def merge(shared: Settings, settings: Settings) -> Measured:
    """The changes touch every file, so the whole table is read and written."""
    sized = replace(shared, rows=int(settings.rows * MERGE_SHARE))
    stored, changes = merges.rows(sized, "stored", sized.rows, "i", merges.FIRST, 0), merges.spread_changes(sized)
    own = merges.workspace(settings, "scd2")
    table, saved = own.work / "orders", own.work / "saved"
    run_weft(own, "merge", input=stored, scd=2)
    table.rename(saved)

    def merged(flags: list[str]) -> tuple[float, object]:
        shutil.rmtree(table, ignore_errors=True)
        shutil.copytree(saved, table, copy_function=os.link)
        seconds = run_weft(own, "merge", flags, input=changes, scd=2).wall
        return seconds, connect().sql(f"select count(*), sum(hash(*columns(*))) {merges.scan(table)}").fetchone()

    _, native = merged([])
    runs = [merged(ON_SPARK) for _ in range(settings.repeat)]
    if any(digest != native for _, digest in runs):
        raise SystemExit(f"the merge into {table} gives other rows on Spark than natively")
    return Measured("scd2", [stored, changes], min(seconds for seconds, _ in runs))


def run(settings: Settings) -> None:
    jobs: dict[str, Callable[[Settings, Settings], Measured]] = {
        **{name: partial(compiled, all_jobs.JOBS[name]) for name in PIPELINES},
        "slug": plugin,
        "scd2": merge,
    }
    if not (chosen := [measure for name, measure in jobs.items() if settings.wants(name)]):
        return
    own = replace(settings, work=settings.work / "cluster", repeat=min(settings.repeat, MOST_REPEATS))
    shutil.rmtree(own.work, ignore_errors=True)
    own.work.mkdir()
    if settings.wants("slug"):
        C_SLUG.install(own)
    results = []
    with warm_spark.on_path():
        for measure in chosen:
            measure(settings, replace(own, rows=int(own.rows * WARMING_SHARE), repeat=1))
            results.append(measure(settings, own))
    print_table(
        f"On a warm Spark cluster of {warm_spark.CORES} cores, with rates of Parquet input for each core-second",
        ["job", "rows read", "weft's seconds", "PySpark's", "weft's time, times PySpark's", "rows", "MB"],
        [result.cells() for result in results],
    )
    ratios = {result.name: result.weft / result.by_hand for result in results if result.by_hand}
    if pipelines := [ratio for name, ratio in ratios.items() if name in PIPELINES]:
        verdict("The slowest compiled pipeline's time, times hand-written PySpark's", max(pipelines), most=MOST_TIME)
    if "slug" in ratios:
        verdict("The WebAssembly plugin's speed, times the pandas UDF's", 1 / ratios["slug"], least=LEAST_PLUGIN_SPEED)
