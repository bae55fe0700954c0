"""The string kernel, with the function of Spark's pandas UDF. The benchmark copies udfs.py here."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from weft import Context, CustomTransformation, Property

import udfs


class Slug(CustomTransformation):
    """Replaces a column of text with its slug."""

    alias = "slug"
    properties = [Property("column", "column", required=True)]
    frames = "pandas"

    def initialise_context(self, properties: Mapping[str, Any], context: Context) -> None:
        self.column = properties["column"]
        self.reads, self.adds = [self.column], [f"`{self.column}` string"]

    def transform(self, rows: pd.DataFrame) -> Any:
        return udfs.slug_pandas(rows[self.column])
