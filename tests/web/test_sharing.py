import pytest

from tests.support.served import TEXT, mapper, task


@pytest.fixture
def primary(console):
    return console


@pytest.fixture
def other(served):
    with served.console() as opened:
        yield opened


@pytest.fixture
def subscriber(primary, other):
    primary.say("create node root")
    other.say(f"session subscribe {primary.id}")
    primary.say()
    return other


def test_subscribing_takes_the_primarys_draft_and_tells_both(served, primary, other):
    primary.say("create node root")
    other.say("create node mine")
    frames = other.say(f"session subscribe {primary.id}")
    assert frames[1:] == [f"Subscribed to {primary.id}", "> update node root...", "node root updated"]
    assert primary.say() == [f"{other.id} subscribed to your session"]
    assert served.nodes(other.id) == served.nodes(primary.id) == ["root"]


def test_an_empty_primary_takes_the_subscribers_draft(served, primary, other):
    other.say("create node mine", f"session subscribe {primary.id}")
    assert served.nodes(primary.id) == ["mine"]


def test_status_names_the_other_side_and_only_the_asker_sees_it(primary, subscriber):
    assert primary.say("session")[1].endswith(f'\nsubscribed by ["{subscriber.id}"]\n')
    echo, status = subscriber.say("session")
    assert echo == "> session"
    assert status.startswith(f"Session {subscriber.id} started since ")
    assert status.endswith(f"\nsubscribed to {primary.id}\n")
    assert primary.say() == []


def test_a_shared_run_happens_once_and_everyone_sees_it(served, primary, other):
    before = served.notified()
    other.say(f"session subscribe {primary.id}")
    primary.say(*task("v1.notify"), "instantiate graph")
    other.say()
    other.say("run")
    other.socket.send("yes")
    assert ["> run", *other.until("Graph traversal completed")] == primary.until("Graph traversal completed")
    assert served.notified() == before + 1


def test_the_routes_of_a_subscriber_give_the_shared_outcome(served, primary, other):
    other.say(f"session subscribe {primary.id}")
    served.sync(other.id, *mapper("input.body.n -> output.body.n"), "instantiate graph")
    served.http.post(f"/api/mock/{other.id}", json={"n": 7})
    reply = served.sync(other.id, "run")
    assert (reply["id"], reply["result"]) == (other.id, [{"output": {"body": {"n": 7}}}])
    for session in (primary, other):
        assert served.http.get(f"/api/inspect/{session.id}/output.body.n").json()["outcome"] == 7
    assert not served.sync(other.id, "delete node absent")["ok"]


def test_a_subscription_that_cannot_be_is_refused(served, primary, subscriber):
    assert "already subscribed" in subscriber.say(f"session subscribe {primary.id}")[1]
    assert "itself" in primary.say(f"session subscribe {primary.id}")[1]
    assert "not a primary" in primary.say(f"session subscribe {subscriber.id}")[1]
    assert "no session 'ws-1'" in primary.say("session subscribe ws-1")[1]
    assert "not a form" in primary.say("session subscribe")[1]


def test_unsubscribing_keeps_a_copy_of_the_draft(served, primary, subscriber):
    assert subscriber.say("session unsubscribe")[1] == f"Session unsubscribed from {primary.id}"
    assert primary.say() == [f"{subscriber.id} unsubscribed from your session"]
    primary.say("create node later")
    assert subscriber.say("session unsubscribe") == ["> session unsubscribe", "Nothing to unsubscribe"]
    assert served.nodes(subscriber.id) == ["root"]


def test_resetting_a_primary_drops_its_draft_and_instance_but_not_its_subscribers_draft(served, primary, subscriber):
    primary.say("create node end", "instantiate graph")
    subscriber.say()
    assert primary.say("session reset") == ["> session reset", "Session restarted"]
    assert subscriber.say() == [f"Session {primary.id} has closed"]
    assert (served.nodes(primary.id), served.nodes(subscriber.id)) == ([], ["end", "root"])
    assert "no graph instance" in served.sync(primary.id, "seen")["error"]


def test_resetting_a_subscriber_leaves_the_primary_as_it_was(served, primary, subscriber):
    primary.say("create node end", "instantiate graph")
    subscriber.say("session reset")
    assert primary.say() == [f"{subscriber.id} unsubscribed from your session"]
    assert (served.nodes(primary.id), served.nodes(subscriber.id)) == (["end", "root"], [])
    assert served.sync(primary.id, "seen")["ok"]


def test_closing_a_primary_leaves_the_draft_with_its_subscriber(served, primary, subscriber):
    primary.socket.close()
    assert subscriber.read() == f"Session {primary.id} has closed"
    assert served.nodes(subscriber.id) == ["root"]


def test_a_shared_run_outlives_the_socket_that_began_it(served, primary, other):
    other.say(f"session subscribe {primary.id}", *task("v1.wait"), "instantiate graph")
    with served.holding_tasks():
        other.say("run")
        other.socket.close()
        primary.until(f"{other.id} unsubscribed")
    assert "completed" in primary.until("Graph traversal")[-1]


def test_subscribers_follow_their_primary_into_a_subscription(served, primary, subscriber):
    with served.console() as third:
        third.say("create node theirs")
        primary.say(f"session subscribe {third.id}")
        subscriber.say("create node ours")
        assert served.nodes(third.id) == ["ours", "theirs"]


@pytest.mark.parametrize("command", ["session subscribe default", "session unsubscribe", "SESSION reset"])
def test_companions_may_not_change_who_shares_a_session(served, primary, subscriber, command):
    assert not served.sync(subscriber.id, command)["ok"]
    assert served.http.post(f"/api/companion/{subscriber.id}", content=command, headers=TEXT).status_code == 400
    assert f"subscribed to {primary.id}" in served.sync(subscriber.id, "session")["output"][1]
