import unittest

from fifo import Allocate
from weft import PropertyError, RowError
from weft.testing import run

PROPERTIES = {"keys": ["k"], "order": "at"}


def rows(*values):
    return [dict(zip(("k", "id", "at", "amount"), row, strict=True)) for row in values]


class AllocateTest(unittest.TestCase):
    def test_oldest_first_with_both_remainders(self):
        demands = rows(("a", 1, 2, 5), ("a", 2, 1, 3), ("a", 3, 0, 0))
        result = run(Allocate, demands, rows(("a", 7, 1, 4), ("b", 8, 1, 9)), properties=PROPERTIES)
        found = [tuple(row.values()) for row in result.to_pylist()]
        self.assertEqual(found, [("a", 2, 7, 3), ("a", 1, 7, 1), ("a", 1, None, 4), ("b", None, 8, 9)])

    def test_a_negative_amount_names_its_row(self):
        with self.assertRaises(RowError) as caught:
            run(Allocate, rows(("a", 1, 1, 1)), rows(("a", 1, 2, 1), ("a", 2, 1, -1)), properties=PROPERTIES)
        self.assertEqual((caught.exception.input, caught.exception.row), (1, 1))

    def test_floats_are_refused(self):
        with self.assertRaisesRegex(PropertyError, "cast it to a decimal"):
            run(Allocate, rows(("a", 1, 1, 0.1)), rows(("a", 1, 1, 1)), properties=PROPERTIES)
