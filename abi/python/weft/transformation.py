"""What the author of a transformation subclasses, declares and raises."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, Literal

Columns = Sequence[str] | Mapping[int, Sequence[str]]
"""Names of columns: a list for the primary input, or lists by the number of the input, from 0."""


@dataclass(frozen=True)
class Property:
    """A setting that a node gives in `properties`. A column is one of the primary input, and arrives as its name."""

    name: str
    type: Literal["string", "integer", "float", "boolean", "column", "strings", "columns"] = "string"
    description: str = ""
    _: KW_ONLY
    default: Any = None
    required: bool = False
    secret: bool = False


@dataclass(frozen=True)
class Context:
    """Where a transformation runs. While a pipeline is only being checked, the run's id and time may be blank."""

    pipeline: str = ""
    domain: str = "default"
    node: str = ""
    run_id: str = ""
    run_time: datetime = datetime(1970, 1, 1, tzinfo=timezone.utc)
    time_zone: str = "UTC"
    input_names: Sequence[str] = ()
    schemas: Sequence[Any] = ()
    """The pyarrow.Schema of each input, with all of its columns."""
    files: Path | None = None
    """The folder that the extension was granted with --files."""
    log: logging.Logger = field(default_factory=lambda: logging.getLogger("weft"))


class RowError(Exception):
    """Fails the run and shows a row. `row` is its position, from 0, in the frame that transform got for `input`."""

    def __init__(self, message: str, row: int, input: int = 0) -> None:
        super().__init__(message)
        self.row, self.input = int(row), input


class PropertyError(Exception):
    """Fails the check or the run, and points at a property in the pipeline file."""

    def __init__(self, name: str, message: str) -> None:
        super().__init__(message)
        self.name = name


class CustomTransformation(ABC):
    """A class that `custom` nodes run. Its constructor takes no arguments.

    `alias`, `properties` and `inputs` are set on the class. The other attributes may also be set by initialise_context.
    """

    alias: str = ""
    """A short name for nodes to use, beside package.module.Class."""
    properties: Sequence[Property] | None = None
    """When they are declared, weft checks them. Otherwise the class is given whatever the node has."""
    inputs: int | tuple[int, int] = 1
    """How many inputs it takes, or the least and the most."""

    frames: Literal["arrow", "pandas"] = "arrow"
    """Whether transform is given each input as a pyarrow.Table or a pandas.DataFrame."""
    by: Literal["batch", "key", "table"] = "batch"
    """How much of the primary input transform is given at once. An input without keys is always given whole."""
    keys: Columns = ()
    order_by: Columns = ()
    """The order within a key or the table, as in ["at desc nulls first"]."""
    reads: Columns | None = None
    """The columns that transform is given. An input that is not mentioned gives all of its own."""

    output: Any = None
    """All the columns that transform returns, in any number of rows: ["name type", ...] or a pyarrow.Schema."""
    adds: Any = None
    """Instead of output: the columns to replace or append. transform returns only these, a row for each row."""

    def initialise_context(self, properties: Mapping[str, Any], context: Context) -> None:  # noqa: B027
        """Called once on each instance, before transform, and also when a pipeline is checked."""

    @abstractmethod
    def transform(self, *inputs: Any, **named: Any) -> Any:
        """Takes a frame for each input. Returns a frame, a dict of columns, a lone column or None, or yields them."""
