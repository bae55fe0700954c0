"""The string kernel, a value at a time over a pandas Series, as a Spark pandas UDF would do it."""

import re
import string
from collections.abc import Mapping
from typing import Any

import pandas as pd

from weft import Context, CustomTransformation, Property

OTHERS = re.compile(r"[^a-z0-9\x80-\U0010ffff]+")
LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


def slug(text: str) -> str:
    return OTHERS.sub("-", text.lower() if text.isascii() else text.translate(LOWER)).strip("-")


class Slug(CustomTransformation):
    """Replaces a column of text with its slug."""

    alias = "slug"
    properties = [Property("column", "column", required=True)]
    frames = "pandas"

    def initialise_context(self, properties: Mapping[str, Any], context: Context) -> None:
        self.column = properties["column"]
        self.reads, self.adds = [self.column], [f"`{self.column}` string"]

    def transform(self, rows: pd.DataFrame) -> Any:
        return rows[self.column].map(slug, na_action="ignore")
