"""Plans one instance of a class and feeds it rows, for weft and for unit tests alike."""

import decimal
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import pyarrow as pa

from ._frames import infer, to_pandas, to_table, without_columns
from ._needs import UsageError, need
from ._types import find, schema_of, unquote
from .transformation import Columns, Context, CustomTransformation, RowError

ORDER = re.compile(r"(.*?)(?:\s+(asc|desc))?(?:\s+nulls\s+(first|last))?", re.IGNORECASE | re.DOTALL)
# Python's default of 28 digits would round the product of two of weft's decimals.
DECIMAL_DIGITS = 76


@dataclass
class Use:
    """What is wanted of one input, by column number."""

    reads: list[int]
    keys: list[int]
    order: list[tuple[int, bool, bool]]  # column, descending, NULLs last


class Runner:
    def __init__(
        self, cls: type[CustomTransformation], properties: Mapping[str, Any], context: Context, output: pa.Schema | None
    ) -> None:
        decimal.getcontext().prec = DECIMAL_DIGITS
        self.context, self.user = context, cls()
        if cls.initialise_context is CustomTransformation.initialise_context:
            for name in ("initialize_context", "initialiseContext", "initializeContext"):
                if hasattr(cls, name):
                    raise UsageError(f"{cls.__name__}.{name} would never be called; name it initialise_context")
        self.user.initialise_context(properties, context)
        self.check_declarations()
        self.by, self.row_for_row = self.user.by, self.user.adds is not None
        self.uses = [self.use(i) for i in range(len(context.schemas))]
        self.given = [pa.schema([s.field(c) for c in u.reads]) for s, u in zip(context.schemas, self.uses, strict=True)]
        self.held: list[list[pa.Table]] = [[] for _ in self.uses]
        self.sides: dict[int, Any] = {}
        declared = self.user.adds if self.row_for_row else self.user.output
        if declared is not None:
            self.returned = schema_of(declared)
        elif output is not None:
            self.returned = output
        else:
            # The trial has an instance of its own, so that it leaves no state behind.
            trial = cls()
            trial.initialise_context(properties, context)
            self.returned = self.infer(trial)
        # A whole table is answered after its rows have gone by, so weft cannot add to them: that is done here.
        self.merges = self.row_for_row and self.by == "table"
        self.schema = self.returned
        if self.merges:
            self.uses[0].reads = list(range(len(context.schemas[0])))
            self.schema = merge(context.schemas[0].empty_table(), self.returned.empty_table()).schema

    def check_declarations(self) -> None:
        user = self.user
        if user.by not in ("batch", "key", "table"):
            raise UsageError(f'by must be "batch", "key" or "table", not {user.by!r}')
        if user.frames not in ("arrow", "pandas"):
            raise UsageError(f'frames must be "arrow" or "pandas", not {user.frames!r}')
        if user.adds is not None and user.output is not None:
            raise UsageError("a class sets output or adds, not both")
        if (user.by == "key") != bool(user.keys):
            raise UsageError('keys and by = "key" go together')
        if user.frames == "pandas" and int(need("pandas").__version__.split(".")[0]) < 2:
            raise UsageError("pandas 2 or later is needed, since older ones cannot hold weft's values")

    def names(self, attribute: str, input: int) -> Sequence[str] | None:
        declared: Columns | None = getattr(self.user, attribute)
        by_input = declared if isinstance(declared, Mapping) else {0: declared}
        if wrong := [i for i in by_input if not isinstance(i, int) or i < 0]:
            raise UsageError(f"{attribute} numbers the inputs from 0, but has {wrong[0]!r}")
        names = by_input.get(input)
        return [names] if isinstance(names, str) else names

    def use(self, input: int) -> Use:
        columns = self.context.schemas[input].names

        def number(attribute: str, name: str) -> int:
            if (found := find(columns, name)) is None:
                node = self.context.input_names[input]
                raise UsageError(f"{attribute}: the input {node!r} has no column {name!r}, only {', '.join(columns)}")
            return found

        order = []
        for term in self.names("order_by", input) or ():
            parts = ORDER.fullmatch(term.strip())
            assert parts  # the pattern matches any text
            descending = (parts[2] or "").lower() == "desc"
            nulls_last = parts[3].lower() == "last" if parts[3] else descending
            order.append((number("order_by", unquote(parts[1])), descending, nulls_last))
        keys = [number("keys", name) for name in self.names("keys", input) or ()]
        if order and not keys and (input > 0 or self.by != "table"):
            raise UsageError('order_by is for an input with keys, or the primary one with by = "table"')
        reads = self.names("reads", input)
        return Use(list(dict.fromkeys(number("reads", n) for n in (columns if reads is None else reads))), keys, order)

    def infer(self, trial: CustomTransformation) -> pa.Schema:
        advice = "; set output on the class or the node"
        try:
            for result in results(trial.transform(*(self.frame(schema.empty_table()) for schema in self.given))):
                return infer(result, self.given[0])
        except UsageError as error:
            raise UsageError(f"{error}{advice}") from None
        except Exception as error:
            raise UsageError(f"transform failed when tried on no rows to learn its columns{advice}") from error
        raise UsageError(f"transform returned nothing when tried on no rows to learn its columns{advice}")

    def frame(self, table: pa.Table) -> Any:
        return to_pandas(table) if self.user.frames == "pandas" else table

    def side(self, input: int, table: pa.Table) -> None:
        self.held[input].append(table)

    def gathered(self, input: int) -> pa.Table:
        if self.held[input] and not self.held[input][0].num_columns:  # concat_tables would lose their rows
            return without_columns(sum(table.num_rows for table in self.held[input]))
        return pa.concat_tables(self.held[input]) if self.held[input] else self.given[input].empty_table()

    def whole_side(self, input: int) -> Any:
        if input not in self.sides:
            self.sides[input] = self.frame(self.gathered(input))
        # A copy, so that what one call does to a DataFrame is not seen by the next.
        return copy_of(self.sides[input]) if self.user.frames == "pandas" else self.sides[input]

    def process(self, tables: Mapping[int, pa.Table], groups: Mapping[int, Sequence[int]]) -> list[pa.Table]:
        """Takes rows of the primary and the keyed inputs, with the bounds of their groups."""
        if self.by == "table":
            self.held[0].append(tables[0])
            return []
        if self.by == "batch":
            out = self.call(tables, {0: 0}) if tables[0].num_rows else []
        else:
            out = []
            for bounds in zip(*(pairwise(groups[i]) for i in tables), strict=True):
                spans = dict(zip(tables, bounds, strict=True))
                group = {i: tables[i].slice(start, end - start) for i, (start, end) in spans.items()}
                out += self.call(group, {i: start for i, (start, _) in spans.items()})
        if len(out) > 1 and (self.row_for_row or self.by == "key"):
            return [pa.concat_tables(out).combine_chunks()]
        return out

    def flush(self) -> list[pa.Table]:
        if self.by != "table":
            return []
        if not self.merges:
            return self.call({0: self.gathered(0)}, {})
        if not self.held[0]:
            return []
        table = self.gathered(0)
        added = self.call({0: table.select(self.given[0].names)}, {})
        return [merge(table, pa.concat_tables(added))] if added else []

    def call(self, tables: Mapping[int, pa.Table], starts: Mapping[int, int]) -> list[pa.Table]:
        """`starts` places each table in the batch that weft is holding, if it still is."""
        decimal.getcontext().prec = DECIMAL_DIGITS
        frames = [self.frame(tables[i]) if i in tables else self.whole_side(i) for i in range(len(self.uses))]
        try:
            out = [to_table(r, self.returned, self.row_for_row) for r in results(self.user.transform(*frames))]
        except RowError as error:
            known = 0 <= error.input < len(frames) and 0 <= error.row < len(frames[error.input])
            if not known:
                raise UsageError(f"{error} (input {error.input} has no row {error.row} to show)") from None
            if error.input in starts:
                raise BatchRowError(str(error), error.row + starts[error.input], error.input) from error
            table = tables[error.input] if error.input in tables else self.gathered(error.input)
            raise PastRowError(f"{error}\n{self.show(table, error)}", error.row, error.input) from None
        if self.row_for_row and (count := sum(t.num_rows for t in out)) != tables[0].num_rows:
            raise UsageError(f"with adds, transform must return {tables[0].num_rows} rows as it was given, not {count}")
        return [table for table in out if table.num_rows]

    def show(self, table: pa.Table, error: RowError) -> str:
        cells = (f"{name} = {str(table[name][error.row])[:80]}" for name in table.column_names)
        return f"in row {error.row + 1} of {self.context.input_names[error.input]}: {', '.join(cells)}"


class BatchRowError(RowError):
    """About a row of the batch that weft is holding."""


class PastRowError(RowError):
    """About a row that weft no longer holds, and which the message therefore shows."""


def copy_of(frame: Any) -> Any:
    """From pandas 3, a shallow copy is copied on write."""
    return frame.copy(deep=need("pandas").__version__.startswith("2."))


def results(returned: Any) -> Iterator[Any]:
    return (result for result in (returned if isinstance(returned, Iterator) else [returned]) if result is not None)


def merge(table: pa.Table, added: pa.Table) -> pa.Table:
    for name, column in zip(added.column_names, added.columns, strict=True):
        i = find(table.column_names, name)
        table = table.append_column(name, column) if i is None else table.set_column(i, table.column_names[i], column)
    return table
