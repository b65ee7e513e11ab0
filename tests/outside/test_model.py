"""`llm.chat`, on a stand-in for each API."""

import json

import pytest

from tests.support.model_apis import KEY, running_model_apis
from tests.support.replays import Desk
from tests.support.scripts import mapper, task, write_workspace

SCORE = {
    "type": "object",
    "properties": {"score": {"type": "integer", "maximum": 5}, "tags": {"type": "array", "items": {"type": "string"}}},
    "required": ["score"],
}


@pytest.fixture(params=["anthropic", "openai"])
def model(request, tmp_path, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", KEY)
    with running_model_apis() as server:
        server.api = request.param
        lines = f'api = "{server.api}"', f'url = "{server.url}/v1"', 'model = "small"', 'other_models = ["big"]'
        write_workspace(tmp_path, "\n".join(["[llm]", *lines, 'key = "${MODEL_KEY}"']))
        yield server


def chat(tools, **body):
    return tools.run(task("llm.chat"), body)["output"]


def test_a_prompt_gives_text(tools, model):
    model.says.append("Héllo")
    usage = {"input_tokens": 11, "output_tokens": 7}
    answer = chat(tools, prompt="Hi", system="Be brief")["body"]
    assert answer == {"text": "Héllo", "model": "small", "stop_reason": "end_turn", "usage": usage}
    [sent] = model.requests
    assert sent["messages"][-1] == {"role": "user", "content": "Hi"}
    assert sent.get("system", sent["messages"][0]["content"]) == "Be brief"


def test_messages_and_params_are_passed_on(tools, model):
    model.says.append(("Once upon", "max_tokens"))
    turns = [{"role": role, "content": "x"} for role in ("user", "assistant", "user")]
    params = {"model": "big", "max_tokens": 2, "temperature": 0, "stop_sequences": ["END"]}
    answer = chat(tools, messages=turns, params=params)["body"]
    assert (answer["text"], answer["stop_reason"], answer["model"]) == ("Once upon", "max_tokens", "big")
    [sent] = model.requests
    assert (sent["messages"], sent["max_tokens"], sent["temperature"]) == (turns, 2, 0)
    assert sent["stop_sequences" if model.api == "anthropic" else "stop"] == ["END"]


@pytest.mark.parametrize("schema", [SCORE, json.dumps(SCORE | {"required": ["score", "tags"]})], ids=["map", "text"])
def test_a_schema_gives_data(tools, model, schema):
    model.says += ['{"score": 4, "tags": []}', '```json\n{"score": 3, "tags": ["a"]}\n```']
    first, second = (chat(tools, prompt="Rate", schema=schema)["body"] for _ in range(2))
    assert (first["data"], second["data"]) == ({"score": 4, "tags": []}, {"score": 3, "tags": ["a"]})
    assert "text" not in first
    assert "maximum" in json.dumps(model.requests[0])  # the model is still told of it


@pytest.mark.parametrize(
    ("saying", "status", "reason"),
    [
        ('{"score": 9}', 422, "score: 9 is greater than the maximum"),
        ("Four, I think", 422, "not JSON"),
        (('{"score": 1', "max_tokens"), 422, "Raise params.max_tokens"),
        (("I cannot", "refusal"), 422, "refused: I cannot"),
        ("", 422, "empty"),
        (429, 429, "Slow down"),
    ],
)
def test_an_answer_that_cannot_be_used_fails_the_call(tools, model, saying, status, reason):
    model.says.append(saying)
    output = chat(tools, prompt="Rate", schema=SCORE)
    assert (output["status"], reason in output["body"]) == (status, True), output


def test_a_bad_request_is_refused_before_anything_is_sent(tools, model):
    for body, reason in [
        ({}, "either prompt or messages"),
        ({"prompt": "a", "messages": [{"role": "user", "content": "a"}]}, "not both"),
        ({"prompt": "a", "sytem": "b"}, "Did you mean system?"),
        ({"prompt": 7}, "prompt: 7 is not of type"),
        ({"messages": [{"role": "system", "content": "a"}]}, "messages[0].role"),
        ({"prompt": "a", "params": {"tools": []}}, "does not take params.tools"),
        ({"prompt": "a", "params": {"model": "dear"}}, "other_models"),
        ({"prompt": "a", "schema": {"type": "text"}}, "schema cannot be used"),
        ({"prompt": "a", "schema": {"$ref": "#/x"}}, "$ref is not supported"),
    ]:
        output = chat(tools, **body)
        assert (output["status"], reason in output["body"]) == (400, True), output
    assert model.requests == []


def test_graphs_cannot_read_the_key(tools, model, monkeypatch):
    tools.ok(
        "build", script=mapper("f:length(input.body.a) -> output.body.n", "text(<${MODEL_KEY:no}>) -> output.body.b")
    )
    label = "[secret:llm.key]"
    case = {"name": "a", "body": {"a": label}, "expect": {"body": {"n": len(label), "b": "<no>"}}}
    assert tools.ok("test_graph", cases=[case])["passed"] == 1

    monkeypatch.setenv("MODEL_KEY", "sk-a-wrong-one")  # the API quotes it back, and the graph must not get it
    output = chat(tools, prompt="Hi")
    assert (output["status"], label in output["body"], "sk-a-wrong" in output["body"]) == (401, True, False)


def test_a_capture_holds_no_key_and_replays_with_no_model(tmp_path, model):
    model.says.append("Hello")
    desk = Desk(tmp_path)
    assert (desk.capture(task("llm.chat"), {"prompt": "Hi"})["exit"], desk.replay()["exit"]) == (0, 0)
    assert KEY not in desk.file.read_text(encoding="utf-8")
    assert len(model.requests) == 1


def test_with_no_model_the_call_says_what_to_set(tools):
    output = chat(tools, prompt="Hi")
    assert (output["status"], "[llm]" in output["body"]) == (503, True)
