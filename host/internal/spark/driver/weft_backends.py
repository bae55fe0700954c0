"""What a driver needs of its Spark, and how one under spark-submit does it."""

import importlib
import importlib.util
import re
import sys
import threading
import time
import uuid
from abc import ABC, abstractmethod
from typing import Any

Failure = dict[str, Any]
Observed = dict[str, tuple[int, list[int]]]


class Unusable(Exception):
    """Says in plain words why this Spark cannot run a job."""


def no_executor(patience: float) -> str:
    return (
        f"Spark gave the job no executor within {patience:g}s, the cluster's start_timeout: "
        "see that it has workers with the cores and memory asked for, and that they can reach the driver"
    )


def gist(message: str) -> str:
    """Returns a message without Java's stack and the names of its classes."""
    message = re.split(r"\n\s+at |\n+JVM stacktrace:|\n+Driver stacktrace:", message)[0]
    message = re.sub(r"An error occurred while calling \S+\n: ", "", message)
    return re.sub(r"\(?\b(?:[a-z]\w*\.)+\w*(?:Exception|Error)[:)] ", "", message).strip()


def describe(message: str, condition: str | None = None, params: Any = None, contexts: Any = ()) -> Failure:
    texts = {name: str(value) for name, value in (params or {}).items()}  # a few are numbers
    failure: Failure = {"message": gist(message), "class": condition or "", "params": texts}
    if contexts:
        failure.update(fragment=contexts[0].fragment(), start=contexts[0].startIndex())
    # The last traceback ends with the exception's type and message, on the first line that is not indented.
    _, found, frames = message.rpartition("Traceback (most recent call last):\n")
    if found and (raised := re.search(r"^[\w.<>]+(?:: |$)(.*)", frames, re.MULTILINE | re.DOTALL)):
        text = re.split(r"\n\s+at [\w.$/]+\(|\n+JVM stacktrace:", raised[1])[0].strip()
        failure.update(raised=text or raised[0].strip(), message=text or raised[0].strip())
    return failure


class Backend(ABC):
    spark: Any
    # For each stage of the running query, its tasks that are done, and all of them.
    stages: dict[int, tuple[int, int]]

    def configure(self, settings: dict[str, str]) -> None:
        require_spark_4(self.spark.version)
        for key, value in settings.items():
            try:
                self.spark.conf.set(key, value)
            except Exception as error:
                raise Unusable(f"Spark does not take the setting {key}: {gist(str(error))}") from error

    @abstractmethod
    def slots(self, patience: float) -> int: ...

    @abstractmethod
    def ship(self, path: str) -> None: ...

    @abstractmethod
    def observed(self, rows: Any) -> Observed:
        """Returns the metrics of a DataFrame that has been collected."""

    @abstractmethod
    def tasks(self) -> tuple[int, int]:
        """Returns how many tasks are done, and how many have been seen."""

    @abstractmethod
    def starved(self) -> bool:
        """Reports whether nothing is there to run tasks."""

    @abstractmethod
    def failure(self, error: Exception) -> Failure: ...

    @abstractmethod
    def stop(self) -> None:
        """Cancels the jobs and ends the session. Any thread may call it."""


def submitted_session() -> Any:
    from pyspark.sql import SparkSession

    return SparkSession.builder.getOrCreate()


class Submitted(Backend):
    def __init__(self, name: str) -> None:
        require_packages()
        importlib.import_module("pyspark.sql")
        # mapInArrow imports these, which Python can do while it waits for the JVM.
        later = "pandas", "pyarrow"
        threading.Thread(target=lambda: [importlib.import_module(name) for name in later], daemon=True).start()
        self.spark = submitted_session()
        self._context, self._group = self.spark.sparkContext, f"weft-{uuid.uuid4()}"
        self._scala = self._context._jsc.sc()
        self._local = self._scala.isLocal()
        self.stages = {}
        self._context.setJobGroup(self._group, name, interruptOnCancel=True)

    def slots(self, patience: float) -> int:
        setting, planned = self._context.getConf().get, 0
        if setting("spark.dynamicAllocation.enabled", "false").lower() == "true":
            planned = min(int(setting("spark.dynamicAllocation.maxExecutors", "50")), 1000)  # they come only for a job
        elif self.starved():
            deadline = time.monotonic() + patience
            while self.starved():
                if self._scala.isStopped():
                    raise Unusable("the cluster ended the application before it had an executor")
                if time.monotonic() > deadline:
                    raise Unusable(no_executor(patience))
                time.sleep(0.05)
            time.sleep(0.3)  # the others were started at the same time
        executors = max(planned, int(setting("spark.executor.instances", "0")))
        expected = max(executors * int(setting("spark.executor.cores", "1")), int(setting("spark.cores.max", "0")))
        return max(int(self._context.defaultParallelism), 0 if self._local else expected)

    def ship(self, path: str) -> None:
        self._context.addFile(path)

    def observed(self, rows: Any) -> Observed:
        found, metrics = {}, rows._jdf.queryExecution().observedMetrics().iterator()
        while metrics.hasNext():
            metric = metrics.next()
            count, *passes = map(int, re.findall(r"\d+", metric._2().mkString(" ")))
            found[metric._1()] = (count, passes)
        return found

    def tasks(self) -> tuple[int, int]:
        tracker = self._context.statusTracker()
        stages = {stage: (total, total) for stage, (_, total) in self.stages.items()}
        active = set(tracker.getActiveStageIds())
        for job in set(tracker.getActiveJobsIds()) & set(tracker.getJobIdsForGroup(self._group)):
            for stage in active.intersection(info.stageIds if (info := tracker.getJobInfo(job)) else ()):
                if state := tracker.getStageInfo(stage):
                    stages[stage] = (state.numCompletedTasks, state.numTasks)
        self.stages = stages
        return sum(done for done, _ in stages.values()), sum(total for _, total in stages.values())

    def starved(self) -> bool:
        return not self._local and bool(self._scala.getExecutorIds().isEmpty())

    def failure(self, error: Exception) -> Failure:
        from py4j.java_gateway import is_instance_of

        if self._scala.isStopped():
            raise Unusable("the cluster ended the application: " + gist(str(error)))
        cause = getattr(error, "_origin", None) or getattr(error, "java_exception", None)
        if cause is None:
            return describe(str(error) or repr(error))
        chain: list[Any] = []
        while cause is not None and len(chain) < 20:
            chain.insert(0, cause)
            cause = cause.getCause()
        messages = [cause.getMessage() or cause.toString() for cause in chain]
        for message in messages:
            if "raised" in (failure := describe(message)):
                return failure
        for cause, message in zip(chain, messages, strict=True):
            if (
                is_instance_of(self._context._gateway, cause, "org.apache.spark.SparkThrowable")
                and cause.getCondition()
            ):
                if gist(messages[0]) not in message:
                    message = f"{gist(message)} ({gist(messages[0])})"
                places = [c for c in cause.getQueryContext() if c.contextType().toString() == "SQL"]
                return describe(message, cause.getCondition(), cause.getMessageParameters(), places)
        return describe(messages[0])

    def stop(self) -> None:
        self._scala.cancelJobGroupAndFutureJobs(self._group)
        self.spark.stop()


def require_spark_4(version: str) -> None:
    if int(version.split(".")[0]) < 4:
        raise Unusable(f"weft needs Spark 4 or later, and this is {version}")


def require_packages(*packages: str) -> None:
    for package in ("pyspark", "pyarrow", "pandas", *packages):
        if not importlib.util.find_spec(package):
            package = package.replace("grpc", "grpcio").replace("_", "-")
            raise Unusable(f"{sys.executable} lacks the package {package}: install it, or set the cluster's python")
    require_spark_4(importlib.import_module("pyspark").__version__)
