"""The hand-written PySpark job, which warm_spark has the cluster's driver run."""

import json
import runpy
import sys
from typing import Any


def main(argument: str) -> None:
    from pyspark.sql.pandas.functions import pandas_udf

    request, spark = json.loads(argument), sys.modules["weft_backends"].submitted_session()
    for name, path in request["inputs"].items():
        spark.read.parquet(path).createOrReplaceTempView(name)
    if "slug(" in request["sql"]:
        wrap: Any = pandas_udf
        # Functions that belong to no module travel to the executors whole.
        spark.udf.register("slug", wrap(runpy.run_path(request["udfs"])["slug_pandas"], "string"))
    spark.sql(request["sql"]).write.parquet(request["result"])
