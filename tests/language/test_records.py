from dataclasses import field, replace

from engine.base.records import record


@record
class Point:
    x: int
    note: str = field(default="", compare=False, repr=False)


@record
class Other:
    x: int


def test_records_are_equal_by_class_and_fields():
    assert Point(1) == Point(1, "a note") == replace(Point(2), x=1)
    assert Point(1) != Point(2)
    assert Point(1) != Other(1)


def test_equal_records_hash_alike():
    assert len({Point(1), Point(1, "a note"), Point(2)}) == 2


def test_a_record_shows_its_fields():
    assert repr(Point(1, "a note")) == "Point(x=1)"
