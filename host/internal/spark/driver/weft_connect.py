"""A driver that is a client of Spark Connect."""

import math
import os
import re
from typing import Any

from weft_backends import Backend, Failure, Observed, Unusable, describe, gist, require_packages, require_spark_4

# How long a server that has answered may be out of reach. Spark's own client would try for ten minutes.
OUTAGE_SECONDS = 60
# Pings find a server that went without a word. One that is pinged more often than every five minutes hangs up.
PINGS = [("grpc.keepalive_time_ms", 360_000), ("grpc.keepalive_timeout_ms", 60_000)]


class Connected(Backend):
    def __init__(self, remote: str, patience: float) -> None:
        require_packages("grpc", "grpc_status")
        from pyspark.sql.connect.client import DefaultChannelBuilder
        from pyspark.sql.connect.client.retries import DefaultPolicy
        from pyspark.sql.connect.session import SparkSession

        os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"  # by which pyspark.sql.functions know
        # With no option, this does not call the server yet.
        self.spark = SparkSession.builder.channelBuilder(DefaultChannelBuilder(remote, PINGS)).create()
        self.stages = {}
        self._waiting = False
        self.spark.client.set_retry_policies([DefaultPolicy(max_retries=3)])
        try:
            require_spark_4(self.spark.version)
        except Unusable:
            raise
        except Exception as error:
            raise Unusable(f"cannot use the Spark Connect server: {grpc_details(error)}") from error
        each_second = DefaultPolicy(math.ceil(min(patience, OUTAGE_SECONDS)), initial_backoff=1000, max_backoff=1000)
        self.spark.client.set_retry_policies([each_second])
        self.spark.registerProgressHandler(self._progress)

    def _progress(self, stages: Any, inflight_tasks: int, operation_id: str | None, done: bool) -> None:
        seen = {stage.stage_id: (stage.num_completed_tasks, stage.num_tasks) for stage in stages or ()}
        self.stages = self.stages | seen
        self._waiting = not done and inflight_tasks == 0 and bool(seen) and not any(n for n, _ in seen.values())

    def slots(self, patience: float) -> int:
        # The server tells its parallelism only through the plans that it makes.
        splits = re.search(r"splits=(\d+)", self.spark.sql("EXPLAIN SELECT * FROM range(1000000)").collect()[0][0])
        return int(splits[1]) if splits else 2

    def ship(self, path: str) -> None:
        self.spark.addArtifact(path, file=True)

    def observed(self, rows: Any) -> Observed:
        return {name: (m["rows"], m["passes"]) for name, m in rows.executionInfo.flows if "passes" in m}

    def tasks(self) -> tuple[int, int]:
        stages = self.stages.values()
        return sum(done for done, _ in stages), sum(total for _, total in stages)

    def starved(self) -> bool:
        return self._waiting

    def failure(self, error: Exception) -> Failure:
        from grpc import StatusCode
        from pyspark.errors import PySparkException

        cause = first_cause(error)
        if callable(code := getattr(cause, "code", None)) and code() == StatusCode.UNAVAILABLE:
            raise Unusable(f"lost the Spark Connect server: {grpc_details(cause)}")
        if not isinstance(error, PySparkException):
            return describe(grpc_details(error))
        places = [context for context in error.getQueryContext() if context.contextType().name == "SQL"]
        return describe(error.getMessage(), error.getCondition(), error.getMessageParameters(), places)

    def stop(self) -> None:
        self.spark.client.set_retry_policies([])
        self.spark.interruptAll()
        self.spark.stop()


def first_cause(error: BaseException) -> BaseException:
    while error.__cause__ or error.__context__:
        error = error.__cause__ or error.__context__ or error
    return error


def grpc_details(error: BaseException) -> str:
    error = first_cause(error)
    details = getattr(error, "details", None)
    return gist(str(details() if callable(details) else error) or repr(error))
