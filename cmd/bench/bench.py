"""Benchmarks weft against its peers, checks that their results agree, and prints Markdown tables."""

import argparse
from pathlib import Path

import cold_spark
import ingestion
import matching
import memory
import merges
import on_cluster
import pipelines
import plugins
import scaling
import start
from harness import ROOT, Settings

SUITES = {
    "pipelines": pipelines.run,
    "spark": cold_spark.run,
    "cluster": on_cluster.run,
    "scaling": scaling.run,
    "matching": matching.run,
    "merges": merges.run,
    "ingestion": ingestion.run,
    "plugins": plugins.run,
    "start": start.run,
    "memory": memory.run,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)} (default: all)")
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--repeat", type=int, default=5, help="timed runs of each job, of which the fastest counts")
    parser.add_argument("--job", action="append", default=[], help="run only this job; may be repeated")
    parser.add_argument("--weft", type=Path, default=ROOT / "bin" / "weft")
    parser.add_argument("--work", type=Path, default=ROOT / ".bench", help="the folder for data and results")
    args = parser.parse_args()
    if unknown := set(args.suites) - set(SUITES):
        parser.error(f"unknown suite {', '.join(sorted(unknown))}")
    settings = Settings(args.weft.resolve(), args.work.resolve(), args.rows, args.repeat, tuple(args.job))
    settings.work.mkdir(parents=True, exist_ok=True)
    for name in args.suites or SUITES:
        SUITES[name](settings)


if __name__ == "__main__":
    main()
