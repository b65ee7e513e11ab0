import re
from dataclasses import asdict
from pathlib import Path

from engine.base.limits import Limits

PAGE = Path(__file__).parents[2] / "docs" / "security.md"


def test_the_table_of_limits_has_every_limit_with_its_default():
    rows = re.findall(r"^\| `(\w+)` \| ([\d,]+) \| \S", PAGE.read_text(encoding="utf-8"), re.MULTILINE)
    assert sorted((name, int(number.replace(",", ""))) for name, number in rows) == sorted(asdict(Limits()).items())
