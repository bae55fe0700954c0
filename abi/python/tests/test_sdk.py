import math
import unittest
from datetime import date, datetime, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
from weft import CustomTransformation, Property, PropertyError, RowError
from weft._types import schema_of
from weft.testing import run

AWKWARD = {
    "bigint": [2**63 - 1, None, -(2**53) - 1],
    "tinyint": [1, None, -128],
    "boolean": [True, None, False],
    "double": [math.nan, None, -0.0],
    "float": [math.inf, None, math.nan],
    "decimal(38,10)": [Decimal("9" * 28 + "." + "9" * 10), None, Decimal(0)],
    "string": ["", None, "é\0"],
    "binary": [b"\xff", None, b""],
    "date": [date(9999, 12, 31), None, date(1, 1, 1)],
    "timestamp": [
        datetime(9999, 12, 31, 23, 59, 59, 999999, timezone.utc),
        None,
        datetime(1, 1, 2, tzinfo=timezone.utc),
    ],
    "timestamp_ntz": [datetime(9999, 12, 31), None, datetime(1, 1, 1)],
    "array<bigint>": [[2**63 - 1, None], None, []],
    "map<string,array<double>>": [[("a", [math.nan, None])], None, []],
    "struct<a:bigint,b:date>": [{"a": 2**63 - 1, "b": None}, None, {"a": None, "b": date(9999, 1, 1)}],
    "void": [None, None, None],
}


def make(transform, **attributes):
    return type("Made", (CustomTransformation,), {"transform": staticmethod(transform), **attributes})


def returned(column, declared):
    return run(make(lambda _: {"x": column}, output=[f"x {declared}"]), {"id": [1]})["x"].to_pylist()


class ValuesTest(unittest.TestCase):
    def test_every_type_passes_unchanged(self):
        ways = [("arrow", lambda t: t), ("pandas", lambda t: t), ("pandas", lambda t: t.iloc[list(range(len(t)))])]
        for name, values in AWKWARD.items():
            table = pa.table({"x": values}, schema=schema_of(f"x {name}"))
            for frames, transform in ways:
                with self.subTest(name=name, frames=frames):
                    result = run(make(transform, frames=frames), table)
                    self.assertEqual((result.schema, repr(result.to_pylist())), (table.schema, repr(table.to_pylist())))
            with self.subTest(name=name, frames="lists"):
                self.assertEqual(repr(returned(values, name)), repr(table["x"].to_pylist()))

    def test_what_fits_is_converted(self):
        for column, declared, expected in [
            (pd.Series([1.0, math.nan]), "int", [1, None]),
            (np.array([1, 2], "uint8"), "double", [1.0, 2.0]),
            ([0.1, 1e-7, None], "decimal(10,8)", [Decimal("0.1"), Decimal("1e-7"), None]),
            ([1, Decimal("2.50")], "decimal(3,1)", [Decimal(1), Decimal("2.5")]),
            (pa.array([7]), "decimal(3,1)", [Decimal(7)]),
            ([Decimal("0.1")], "double", [0.1]),
            ([0.5], "float", [0.5]),
            (pd.Series(["a", None], dtype="category"), "string", ["a", None]),
            (pd.Series(pd.to_datetime(["2020-01-02"])), "date", [date(2020, 1, 2)]),
            (pd.Series([{"a": 1}, None]), "map<string,int>", [[("a", 1)], None]),
            (pa.array([[9], None, [1, None]]).slice(1), "array<int>", [None, [1, None]]),
            (pa.array([{"b": 1, "a": 2}, None]), "struct<a:int,b:int>", [{"a": 2, "b": 1}, None]),
        ]:
            with self.subTest(declared=declared):
                self.assertEqual(returned(column, declared), expected)

    def test_what_would_change_is_refused(self):
        for column, declared in [
            ([1.5], "int"),
            ([math.nan], "int"),
            ([2**31], "int"),
            ([2**70], "bigint"),
            (pd.Series([2**53 + 1, None]), "bigint"),
            ([2**53 + 1], "double"),
            ([2**53 + 1, 0.5], "double"),
            ([0.1], "float"),
            ([Decimal("1.005")], "decimal(10,2)"),
            ([0.1 + 0.2], "decimal(10,2)"),
            ([1000], "decimal(4,2)"),
            ([Decimal("0.12345678901234567891")], "double"),
            ([1], "string"),
            (["1"], "int"),
            ([1], "boolean"),
            ([1], "date"),
            (["a", b"b"], "binary"),
            (["\ud800"], "string"),
            ([datetime(2020, 1, 1, 1)], "date"),
            ([date(2020, 1, 1), datetime(2020, 1, 1, 1)], "date"),
            ([datetime(2020, 1, 1)], "timestamp"),
            ([datetime(2020, 1, 1, tzinfo=timezone.utc)], "timestamp_ntz"),
            (pd.Series([pd.Timestamp(1)]), "timestamp_ntz"),
            ([[1.5]], "array<int>"),
            (pa.array([[1.5]]), "array<int>"),
            (["ab"], "array<string>"),
            ([{"a": 1, "b": 2}], "struct<a:int>"),
            ([{"a": 1.5}], "map<string,int>"),
        ]:
            with self.subTest(column=column), self.assertRaisesRegex(ValueError, "column 'x' does not fit"):
                returned(column, declared)

    def test_decimal_arithmetic_keeps_its_digits(self):
        big = Decimal("1" * 37)
        cls = make(lambda t: [v * 2 for v in t["x"].to_pylist()], adds=["x decimal(38,0)"])
        self.assertEqual(run(cls, {"x": [big]})["x"].to_pylist(), [Decimal("2" * 37)])


class ShapesTest(unittest.TestCase):
    rows = {"k": ["a", "b", "a", None], "n": [3, 1, 2, None]}

    def test_added_columns_follow_the_index(self):
        for by in ("batch", "table"):
            cls = make(lambda t: t.sort_values("n").n + 1, frames="pandas", by=by, reads=["N"], adds=["m int"])
            self.assertEqual(run(cls, self.rows, batch_rows=3).to_pydict(), {**self.rows, "m": [4, 2, 3, None]})

    def test_added_columns_must_cover_every_row(self):
        for frames in ("arrow", "pandas"):
            with self.assertRaisesRegex(ValueError, "with adds"):
                run(make(lambda t: t[1:], frames=frames, reads=["n"], adds=["n int"]), self.rows)

    def test_keys_order_and_a_side_input(self):
        def transform(rows, side):
            return {"first": rows["n"][:1], "side": [side.num_rows]}

        cls = make(transform, inputs=2, by="key", keys=["k"], order_by=["n desc"], output="first int, side int")
        self.assertEqual(run(cls, self.rows, self.rows).to_pydict(), {"first": [3, 1, None], "side": [4, 4, 4]})

    def test_a_whole_table_with_an_inferred_schema(self):
        result = run(make(lambda t: t.groupby("k").sum(), frames="pandas", by="table"), self.rows, batch_rows=1)
        self.assertEqual(result.to_pydict(), {"k": ["a", "b"], "n": [5, 1]})
        self.assertEqual(result.schema, schema_of("k string, n bigint"))

    def test_mistakes_are_named(self):
        for cls, message in [
            (make(lambda t: t, output=["k string"]), r"got the columns \(k, n\), but \(k\)"),
            (make(lambda t: t, output=["k strin"]), "expected a type, found 'strin'"),
            (make(lambda t: t, reads=["z"]), "no column 'z'"),
            (make(lambda t: t, keys=["k"]), "go together"),
            (make(lambda t: {"z": []}), "'z' cannot be told"),
            (make(lambda t: t["k"][0]), "set output"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(ValueError, message):
                run(cls, self.rows)

    def test_properties_are_checked_as_weft_does(self):
        cls = make(lambda t: t, properties=[Property("c", "column", required=True)])
        for given in ({}, {"c": 1}, {"c": "z"}, {"c": "k", "d": 1}):
            with self.subTest(given), self.assertRaises(PropertyError):
                run(cls, self.rows, properties=given)

    def test_a_row_error_in_a_whole_table_shows_the_row(self):
        def transform(_):
            raise RowError("odd", 1)

        with self.assertRaisesRegex(RowError, "odd\nin row 2 of input_0: k = b, n = 1"):
            run(make(transform, by="table", output=["n int"]), self.rows)
