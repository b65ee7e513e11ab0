"""A loopback stand-in for Anthropic's Messages API and for OpenAI's Chat Completions, written from their references.

It refuses what each is documented to refuse, and otherwise answers with the next of `says`.
"""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-stand-in-0123456789"

_SHARED = {"model", "messages", "max_tokens", "temperature", "top_p"}
_ANTHROPIC_FIELDS = _SHARED | {"system", "stop_sequences", "output_config"}
_OPENAI_FIELDS = _SHARED | {"stop", "response_format", "max_completion_tokens", "reasoning_effort"}
_NOT_ENFORCEABLE = {"minimum", "maximum", "multipleOf", "minLength", "maxLength", "maxItems"}
_FINISH_REASONS = {"end_turn": "stop", "max_tokens": "length", "refusal": "stop"}


class _Refusal(Exception):
    pass


def _require(condition, message, status=400):
    if not condition:
        raise _Refusal(status, message)


def _check_schema(schema, all_required=False):
    _require(not schema.keys() & _NOT_ENFORCEABLE, "the schema has a keyword that is not supported")
    if schema.get("type") == "object":
        _require(schema.get("additionalProperties") is False, "additionalProperties must be false")
        _require(not all_required or set(schema.get("required", ())) == schema["properties"].keys(), "optional field")
    for part in (*schema.get("properties", {}).values(), *([schema["items"]] if "items" in schema else [])):
        _check_schema(part, all_required)


def _messages(headers, body, says):
    _require(headers["x-api-key"] == KEY, f"invalid x-api-key: {headers['x-api-key']}", 401)
    _require(headers["anthropic-version"] == "2023-06-01", "anthropic-version: header is required")
    _require({"model", "max_tokens", "messages"} <= body.keys() <= _ANTHROPIC_FIELDS, "missing or extra fields")
    _require(all(turn["role"] in ("user", "assistant") for turn in body["messages"]), "unexpected role")
    if form := body.get("output_config", {}).get("format"):
        _require(form["type"] == "json_schema", "unknown format")
        _check_schema(form["schema"])
    text, stop = says()
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": body["model"],
        "content": [{"type": "thinking", "thinking": "Hm.", "signature": "x"}, {"type": "text", "text": text}],
        "stop_reason": stop,
        "stop_sequence": None,
        "usage": {"input_tokens": 11, "output_tokens": 7},
    }


def _chat_completions(headers, body, says):
    _require(headers["authorization"] == f"Bearer {KEY}", f"Incorrect API key: {headers['authorization'][7:]}", 401)
    _require({"model", "messages"} <= body.keys() <= _OPENAI_FIELDS, "missing or unrecognized arguments")
    if form := body.get("response_format"):
        _require(form["type"] == "json_schema" and form["json_schema"]["name"], "unknown format")
        if form["json_schema"].get("strict"):
            _check_schema(form["json_schema"]["schema"], all_required=True)
    text, stop = says()
    refused = stop == "refusal"
    message = {"role": "assistant", "content": None if refused else text, "refusal": text if refused else None}
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": body["model"],
        "choices": [{"index": 0, "message": message, "logprobs": None, "finish_reason": _FINISH_REASONS[stop]}],
        "usage": {"prompt_tokens": 11, "completion_tokens": 7, "total_tokens": 18},
    }


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(body)
        route = {"/v1/messages": _messages, "/v1/chat/completions": _chat_completions}.get(self.path)
        try:
            _require(route, "Not found", 404)
            _require(self.headers["content-type"] == "application/json", "the body must be JSON")
            status, reply = 200, route(self.headers, body, self._next_saying)
        except _Refusal as refusal:
            status, message = refusal.args
            reply = {"type": "error", "error": {"type": "invalid_request_error", "message": message}}
        content = json.dumps(reply).encode()
        self.send_response_only(status)
        headers = {"content-type": "application/json", "content-length": len(content)}
        for name, value in (headers | ({"retry-after": 3} if status == 429 else {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def _next_saying(self):
        """Each is a text, a text with a stop reason, or the status of an error."""
        saying = self.server.says.pop(0)
        _require(not isinstance(saying, int), "Slow down", saying)
        return (saying, "end_turn") if isinstance(saying, str) else saying


@contextmanager
def running_model_apis():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.says, server.requests, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()
