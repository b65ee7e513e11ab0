import pytest

from engine.base.limits import Limits
from engine.base.values import admit

ROWS = [{"name": f"n{n}", "id": n} for n in range(40)]


@pytest.mark.parametrize(
    "odd_row", [ROWS[0], {"name": None, "id": 1}, {"id": 2**64, "name": "x"}, {"b": 1, "a": {"z": 1, "y": None}}, {}, 7]
)
def test_a_table_is_admitted_as_its_rows_would_be_one_by_one(odd_row):
    rows = [*ROWS, odd_row]
    assert repr(admit(rows, Limits())) == repr([admit(row, Limits()) for row in rows])
    assert list(admit(rows, Limits())[0]) == ["id", "name"]
