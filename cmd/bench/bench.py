"""Benchmarks weft against its peers, checks that their results agree, and prints Markdown tables."""

import argparse
from pathlib import Path

import ingestion
import matching
import memory
import merges
import pipelines
import plugins
import slugs
from harness import ROOT, Settings

SUITES = {
    "ingestion": ingestion.run,
    "matching": matching.run,
    "merges": merges.run,
    "pipelines": pipelines.run,
    "plugins": plugins.run,
    "slugs": slugs.run,
    # Last, since it is the longest and a miss in it ends the run.
    "memory": memory.run,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)} (default: all)")
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--repeat", type=int, default=5, help="timed runs of each job, of which the fastest counts")
    parser.add_argument("--weft", type=Path, default=ROOT / "bin" / "weft")
    parser.add_argument("--work", type=Path, default=ROOT / ".bench", help="the folder for data and results")
    args = parser.parse_args()
    if unknown := set(args.suites) - set(SUITES):
        parser.error(f"unknown suite {', '.join(sorted(unknown))}")
    settings = Settings(args.weft.resolve(), args.work.resolve(), args.rows, args.repeat)
    settings.work.mkdir(parents=True, exist_ok=True)
    for name in args.suites or SUITES:
        SUITES[name](settings)


if __name__ == "__main__":
    main()
