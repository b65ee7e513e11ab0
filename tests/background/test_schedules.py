"""Reading `[schedules.NAME]`, and the times that it means."""

import subprocess
from datetime import datetime

import pytest

from engine.workspace.config_reader import load_config
from engine.workspace.schedules import Schedule
from tests.support.server import CLI, ServerProcess

GOOD = '[schedules.nightly]\ngraph = "report"\ncron = "30 2 * * *"\n'


def config_of(root, text, env=None):
    (root / "minigraph.toml").write_text(text, encoding="utf-8")
    return load_config(root, env)


def times(cron, start, count):
    schedule, moment, found = Schedule("s", "g", cron, "Europe/Paris"), datetime.fromisoformat(start + "Z"), []
    for _ in range(count):
        moment = schedule.next_after(moment)
        found.append(moment.strftime("%d %H:%M"))
    return found


@pytest.mark.parametrize(
    ("cron", "start", "expected"),
    [
        ("0 9 * * MON-FRI", "2026-12-25T08:00", ["28 08:00", "29 08:00"]),
        ("@daily", "2026-07-01T12:00", ["01 22:00", "02 22:00"]),
        # In 2026 Paris skips from 02:00 to 03:00 on 29 March, and has that hour twice on 25 October.
        ("30 2 * * *", "2026-03-28T00:00", ["28 01:30", "29 01:30", "30 00:30"]),
        ("30 2 * * *", "2026-03-29T01:10", ["29 01:30", "30 00:30"]),
        ("30 2 * * *", "2026-10-24T12:00", ["25 00:30", "26 01:30"]),
        ("30 2 * * *", "2026-10-25T01:10", ["26 01:30"]),
        ("30 * * * *", "2026-10-24T23:00", ["24 23:30", "25 00:30", "25 01:30", "25 02:30"]),
        ("30 * * * *", "2026-03-29T00:00", ["29 00:30", "29 01:30", "29 02:30"]),
    ],
)
def test_times_are_those_of_the_zone_and_come_once_when_its_clocks_change(cron, start, expected):
    assert times(cron, start, len(expected)) == expected


def test_the_latest_time_is_found_after_years_of_a_frequent_schedule():
    start, now = datetime.fromisoformat("2020-01-01T00:00Z"), datetime.fromisoformat("2026-12-25T10:00:42Z")
    assert Schedule("s", "g", "* * * * *").last_between(start, now) == now.replace(second=0)
    assert Schedule("s", "g", "0 0 1 1 *").last_between(start, now).isoformat() == "2026-01-01T00:00:00+00:00"
    assert Schedule("s", "g", "0 0 1 1 *").last_between(now.replace(month=2), now) is None


@pytest.mark.parametrize(
    ("before", "after", "line", "words"),
    [
        ("30 2 * * *", "61 2 * * *", 3, "no cron expression"),
        ("30 2 * * *", "daily", 3, "no cron expression"),
        ("30 2 * * *", "R 2 * * *", 3, "no cron expression"),
        ("30 2 * * *", "0 0 31 2 *", 3, "never comes"),
        ('graph = "report"', "", 1, "id of a deployed graph"),
        ("\ncron", '\ntimezone = "Europe/Pariss"\ncron', 3, "Europe/Paris?"),
        ("\ncron", '\ntimezone = "CST"\ncron', 3, "Give an IANA name"),
        ("\ncron", '\nzone = "UTC"\ncron', 3, "timezone"),
        ("\ncron", '\nbody = "text"\ncron', 3, "neither a table nor a list"),
        ("\ncron", "\nheaders = { a = 1 }\ncron", 3, "must be texts"),
        ("\ncron", '\nenabled = "no"\ncron', 3, "true or false"),
    ],
)
def test_a_faulty_schedule_is_reported_at_its_line_and_only_it_does_not_fire(tmp_path, before, after, line, words):
    config = config_of(tmp_path, GOOD.replace(before, after) + GOOD.replace("nightly", "other"))
    [problem] = config.problems
    assert problem.details["line_number"] == line and words in str(problem)
    assert list(config.schedules) == ["other"]


def test_an_environment_switches_a_schedule_on(tmp_path):
    text = GOOD + "enabled = false\nbody = { since = 2026-01-02 }\n[env.live.schedules.nightly]\nenabled = true\n"
    assert config_of(tmp_path, text).schedules == {}
    assert config_of(tmp_path, text, "live").schedules["nightly"].body == {"since": "2026-01-02"}


def test_an_author_sees_when_each_fires_next(tmp_path):
    config_of(tmp_path, GOOD + 'timezone = "Asia/Tokyo"\n')
    with ServerProcess(tmp_path) as server:
        listed = server.ok("list_graphs", kind="schedules")
    [row], [problem] = listed["schedules"], listed["problems"]
    checked = subprocess.run([CLI, "check", "--workspace", tmp_path], capture_output=True, text=True, timeout=60)
    assert "No graph named 'report'" in problem and "[schedules.nightly] cannot be fired" in checked.stdout
    assert row["graph_id"] == "report" and row["next"].endswith("T02:30:00+09:00")
    shown = subprocess.run([CLI, "runs", "--schedules", "--workspace", tmp_path], capture_output=True, text=True)
    assert "No server is running" in listed["no_server"] and listed["no_server"] in shown.stderr
