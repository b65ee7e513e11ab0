"""A run that time played a part in replays with no clock and no store."""

from catalog import EXAMPLES
from tests.support.server import minigraph


def test_a_wake_up_replays(tmp_path):
    def cli(*arguments):
        return minigraph("--workspace", tmp_path, *arguments, cwd=tmp_path)

    run = ("run", EXAMPLES / "graphs" / "example-refund.json", "-H", "x-correlation-id: A", "-b")
    assert '{"wake": true}' in cli(*run, '{"account": "a101", "cents": 5}').stderr
    assert "director" in cli(*run, '{"wake": true}', "--capture", "woken.json").stdout
    assert cli("replay", "woken.json").stdout.startswith("Same as recorded: status 200")
