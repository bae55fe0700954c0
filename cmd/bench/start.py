"""A 100-row pipeline with a cached plugin, as a whole process, against Python importing DuckDB."""

import sys
from dataclasses import replace
from functools import partial

from harness import Settings, print_table, race, run_process, verdict
from plugin_jobs import C_SLUG, MASK, PII, SLUG

ROWS = 100
IMPORT = 'python -c "import duckdb"'


def run(settings: Settings) -> None:
    runners = {}
    for kernel, plugin in ((MASK, PII), (SLUG, C_SLUG)):
        plugin.install(settings)
        runners[f"weft, {plugin.language} plugin"] = partial(plugin.run, settings, kernel.source(settings, ROWS))
    python = partial(run_process, [sys.executable, "-c", "import duckdb"], settings.work)
    # Runs so short are at the mercy of the machine, and cost little to repeat.
    best = race(replace(settings, repeat=4 * settings.repeat), {**runners, IMPORT: python})
    print_table(
        f"Starting: {ROWS} rows through a cached plugin, from Parquet to Parquet",
        ["process", "milliseconds", "CPU milliseconds"],
        [[name, f"{1000 * timing.wall:.0f}", f"{1000 * timing.cpu:.0f}"] for name, timing in best.items()],
    )
    for name in runners:
        verdict(f"The time of {name}, times that of the import", best[name].wall / best[IMPORT].wall, most=1)
