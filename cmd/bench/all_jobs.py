"""The jobs that every engine runs, and their data."""

from dataclasses import replace

import data
import shop_jobs
import tpch_jobs
from harness import Settings
from job import Job

JOBS = {job.name: job for job in [*shop_jobs.JOBS, *tpch_jobs.JOBS]}


def chosen(settings: Settings) -> list[Job]:
    return [job for job in JOBS.values() if settings.wants(job.name)]


def prepare(settings: Settings, job: Job, rows: int) -> Settings:
    """Makes the job's files, and returns settings whose folder holds them."""
    folder = settings.work / f"{rows}-rows"
    for file, query in job.files.items():
        data.write(folder / "data" / file, query(rows))
    return replace(settings, work=folder, rows=rows)
