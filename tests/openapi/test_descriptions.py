"""Descriptions in each dialect, and awkward, faulty and hostile ones."""

import json
import re
import tomllib

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from engine.analysis.checks import Environment, check_graph
from engine.authoring.openapi import add_endpoints, endpoint_of, parse_description
from engine.authoring.openapi.importing import _digest
from engine.base.errors import Problem
from engine.language.dialects import MERCURY_4_11
from engine.language.graph.script_format import to_script
from engine.language.mappings import parse_mapping_source, split_mapping
from engine.language.model import Graph
from engine.language.sources import Constant, PathRead
from tests.support.graphs import LIMITS, built

SWAGGER = """
swagger: 2.0
info: {title: Pets}
host: HOST
basePath: /echo
schemes: [http]
consumes: [application/json]
securityDefinitions:
  key: {type: apiKey, in: query, name: api_key}
parameters:
  Size: {name: size, in: query, type: integer, default: 5}
paths:
  /pets/{pet-id}:
    parameters:
      - {name: pet-id, in: path, type: string, required: true}
      - $ref: '#/parameters/Size'
      - {name: sort, in: query, type: string, default: old}
    patch:
      operationId: changePet
      parameters:
        - {name: sort, in: query, type: string, default: new}
        - {name: pet, in: body, required: true, schema: {$ref: '#/definitions/Pet'}}
      responses:
        200: {description: Echoed, schema: {type: object}}
    post:
      operationId: addPhoto
      consumes: [multipart/related]
      parameters: [{name: photo, in: body, schema: {}, required: true}]
    get:
      operationId: getPet
      security: [{key: []}]
      responses:
        200: {description: The pet, schema: {$ref: '#/definitions/Pet'}}
definitions:
  Animal:
    required: [name]
    properties:
      id: {type: integer, readOnly: true}
      name: {type: string}
  Pet:
    allOf:
      - $ref: '#/definitions/Animal'
      - $ref: '#/definitions/Pet'
      - properties:
          legs: {type: integer, default: 4}
          mother: {$ref: '#/definitions/Pet'}
"""


def json_content(schema, media="application/json"):
    return {"required": True, "content": {media: {"schema": schema}}}


@pytest.fixture
def swagger(tmp_path, stub):
    (tmp_path / "pets.yaml").write_text(SWAGGER.replace("HOST", stub.url.removeprefix("http://")), encoding="utf-8")
    return "pets.yaml"


def test_swagger_in_yaml_sends_inherited_parameters_and_a_merged_body(tools, wire, swagger, stub):
    (operation,) = wire(swagger, "changePet")["operations"]
    takes = "pet_id: string, size?: integer, sort?: string, name: string, legs?: integer, mother?"
    assert operation["contract"] == f"({takes}) -> {{body: object}}"
    echoed = tools.ok("run", body={"pet_id": "a/b", "name": "Rex"})["output"]["body"]["body"]
    assert stub.requests == [("PATCH", "/echo/pets/a%2Fb?size=5&sort=new")]
    assert echoed["body"] == {"name": "Rex"}  # a PATCH does not send the default of legs
    assert echoed["headers"]["content-type"] == "application/json"


def test_what_cannot_be_expressed_is_said(tools, swagger, nodes):
    reply = tools.ok("import_openapi", source=swagger, operations=["addPhoto", "getPet"])
    assert reply["skipped"][0].startswith("addPhoto: A Provider cannot send multipart/related")
    assert reply["operations"][0]["contract"].endswith("{id?: integer, name: string, legs?: integer, mother?}")
    assert nodes()["getPet-api"]["feature"] == ["pets-key"]
    assert tools.tool("import_openapi", source=swagger, operations=["addPhoto"])["code"] == "not-expressible"


@pytest.mark.parametrize(
    ("details", "words"),
    [
        ({"parameters": [{"$ref": "common.yaml#/Id"}]}, "common.yaml#/Id is in another file"),
        ({"requestBody": json_content({"$ref": "https://example.com/s.json"})}, "was not fetched"),
        ({"parameters": [{"$ref": "#/paths/~1a/post/parameters/0"}]}, "circle"),
        ({"requestBody": json_content({"$ref": "#/absent"})}, "leads nowhere"),
        ({"parameters": [{"name": "a -> b", "in": "query"}]}, "a mapping cannot name it"),
        ({"parameters": [{"name": "User-Agent", "in": "header"}]}, "left out"),
        ({"parameters": [{"name": "q", "in": "query", "schema": {"default": "${HOME}"}}]}, "no plain constant"),
        ({"requestBody": json_content({"properties": {"a.b": {}}})}, "payload is a map, with the keys a.b?"),
        ({"requestBody": json_content({}, "application/xml")}, "finished text"),
        ({"requestBody": {"content": {"multipart/mixed": {}}}}, "optional body is left out"),
        ({"responses": {"200": json_content({}, "application/pdf")}}, "holds bytes"),
        ({"security": [{"mtls": []}]}, "mtls cannot be expressed"),
        ({"servers": [{"url": "/v2"}]}, 'set "zoo.url"'),
        ({"servers": [{"url": "https://ann:pw@a.example"}]}, "password"),
    ],
)
def test_each_gap_has_a_note_and_the_graph_stays_clean(wire, described, details, words):
    assert words in " ".join(wire(described({"/a": {"post": details}}), "POST /a")["notes"])


def test_server_variables_take_their_defaults_and_the_host_names_the_secret(wire, described, nodes):
    variables = {"region": {"default": "eu", "enum": ["eu", "us"]}, "port": {"default": 8443}}
    source = described(
        {"/a${x}": {"get": {"operationId": "a"}}},
        servers=[{"url": "https://{region}.example.com:{port}/v1/", "variables": variables}],
        security=[{"GITHUB_TOKEN": []}],
        components={"securitySchemes": {"GITHUB_TOKEN": {"type": "oauth2"}}},
    )
    assert "it may also be us" in wire(source, "a")["notes"][0]
    assert nodes()["a-api"]["url"] == "https://eu.example.com:8443/v1/a%24{x}"
    assert nodes()["a-api"]["feature"] == ["eu-example-com-github-token"]


def test_missing_clashing_and_reserved_ids_get_names_of_their_own(tools, described):
    ids = {"/a": "same", "/b": "same", "/c/{id}": None, "/c/id": None, "/d": "end", "/e": "Model", "/f": "é f/g"}
    source = described({path: {"get": {"operationId": name}} for path, name in ids.items()})
    listed = [line.partition(":")[0] for line in tools.ok("import_openapi", source=source)["operations"]]
    assert listed == ["same-get-a", "same-get-b", "get-c-id-3", "get-c-id-4", "end", "Model", "e-f-g"]
    assert "same-get-b (GET /b)" in tools.tool("import_openapi", source=source, operations=["same"])["fix"]
    reply = tools.ok("import_openapi", source=source, operations=[*listed, "é f/g"])
    assert [operation["dictionary"] for operation in reply["operations"]][4:] == ["end-op", "Model-op", "e-f-g"]


def test_no_parameter_is_shadowed_by_a_node_old_or_new(tools, described, nodes):
    takes = [{"name": name, "in": "query"} for name in ("mine", "find", "later")]
    source = described({"/a": {"get": {"operationId": "find", "parameters": takes}, "put": {"operationId": "later"}}})
    tools.ok("create_node", name="mine")
    tools.ok("import_openapi", source=source, operations=["find"])
    assert nodes()["find"]["input"] == ["query_mine", "query_find", "later"]
    assert tools.ok("import_openapi", source=source, operations=["later"])["operations"][0]["dictionary"] == "later-op"


def test_importing_again_follows_the_description_but_never_overwrites_an_edit(tools, described, nodes):
    def again(*names):
        source = described({"/a": {"get": {"parameters": [{"name": name, "in": "query"} for name in names]}}})
        reply = tools.ok("import_openapi", source=source, operations=["get-a"])
        return reply["operations"][0] | {"revision": reply["revision"]}

    first = again("x")
    assert again("x") == first | {"status": "unchanged"}
    tools.ok("update_node", name="get-a-api", rename="zoo")
    assert again("x", "y")["status"] == "updated"
    assert nodes()["zoo"]["input"] == ["x -> query.x", "y -> query.y"]
    tools.ok("update_node", name="zoo", set={"url": "https://test.example.com/a"})
    edited = nodes()
    kept = again("x", "y", "z")
    assert (kept["status"], nodes()) == ("kept", edited)
    assert "zoo: + input[]=z -> query.z" in kept["differences"]
    assert "-> z" not in kept["fetcher"]
    assert set(edited) == {"apis", "get-a", "zoo"}


PATCHES = ("application/json-patch+json", "application/merge-patch+json")


@pytest.mark.parametrize(("kind", "sent"), [("array", PATCHES[0]), ("object", PATCHES[1])])
def test_the_type_of_a_patch_fits_its_body(wire, described, nodes, kind, sent):
    body = {"content": {media: {"schema": {"type": kind}} for media in PATCHES}}
    notes = wire(described({"/a": {"patch": {"requestBody": body}}}), "patch-a")["notes"]
    assert f"text({sent}) -> header.content-type" in nodes()["patch-a-api"]["input"]
    assert notes[0].startswith(f"The patch is sent as {sent}")


def test_a_body_gets_no_default_and_a_null_only_where_it_is_asked_for_or_required(tools, wire, described, stub):
    nullable = {"type": ["string", "null"]}
    schema = {"properties": {"size": {"default": 3}, "due": nullable, "owner": nullable}, "required": ["owner"]}
    wire(described({"/echo": {"put": {"requestBody": json_content(schema)}}}, stub.url), "put-echo")
    sent = []
    stub.RequestHandlerClass = recording(stub.RequestHandlerClass, sent)
    tools.ok("run", body={})
    tools.ok("run", body={"owner": "ann", "clear_fields": ["due"]})
    assert sent == [b'{"owner":null}', b'{"due":null,"owner":"ann"}']


def recording(handler, bodies):
    class Recording(handler):
        def route(self, url, steps, raw):
            bodies.append(raw)
            return super().route(url, steps, raw)

    return Recording


BASIC = {"securitySchemes": {"key": {"type": "http", "scheme": "basic"}}}


@pytest.mark.parametrize(
    ("details", "components", "scheme"),
    [({"security": [{}, {"key": []}]}, BASIC, "Basic"), ({}, BASIC, "Basic"), ({}, {}, "Bearer")],
    ids=["optional", "declared for no operation", "undeclared"],
)
def test_credentials_are_offered_and_sent_once_configured(tools, wire, described, stub, details, components, scheme):
    (advice,) = wire(described({"/echo": {"get": details}}, stub.url, components=components), "get-echo")["configure"]
    anonymous = tools.ok("run", body={})
    assert not anonymous["warnings"] and "authorization" not in anonymous["output"]["body"]["body"]["headers"]
    table = re.sub(r"\$\{.*?\}", "a-long-credential", advice.partition("\n")[2])
    (tools.workspace / "minigraph.toml").write_text(table, encoding="utf-8")
    assert tools.ok("run", body={})["output"]["body"]["body"]["headers"]["authorization"].startswith(scheme)


def test_an_oauth_table_has_the_scopes_of_every_operation_and_an_open_one_has_no_credentials(tools, described, nodes):
    flows = {"clientCredentials": {"tokenUrl": "/token"}}
    methods = {name: {"security": [{"id": [name]}]} for name in ("get", "put")} | {"post": {"security": []}}
    source = described({"/a": methods}, components={"securitySchemes": {"id": {"type": "oauth2", "flows": flows}}})
    (advice,) = tools.ok("import_openapi", source=source, operations=["get-a", "put-a", "post-a"])["configure"]
    assert tomllib.loads(advice.partition("\n")[2])["auth"]["api-example-com-id"] == {
        "type": "oauth2",
        "hosts": ["api.example.com"],
        "token_url": "https://api.example.com/token",
        "client_id": "${API_EXAMPLE_COM__ID_CLIENT_ID}",
        "client_secret": "${API_EXAMPLE_COM__ID_CLIENT_SECRET}",
        "scope": "get put",
    }
    assert "feature" not in nodes()["post-a-api"]


EARLIER = """
create node root
purpose=Send a text
create node end
skill=graph.api.fetcher
dictionary[]=send
input[]=input.body.text -> payload
output[]=result.body -> output.body
connect root to end with then
"""


@pytest.mark.parametrize(
    ("media", "status"), [("application/x-www-form-urlencoded", "kept"), ("text/plain", "unchanged")]
)
def test_an_earlier_import_works_before_and_after_importing_again(tools, described, stub, monkeypatch, media, status):
    """The nodes are those that the first release wrote for this description."""
    monkeypatch.setenv("ZOO__KEY", "hunter2")
    (tools.workspace / "minigraph.toml").write_text('secrets.env = ["ZOO__KEY"]', encoding="utf-8")
    inputs = [
        "payload -> body",
        "text(Basic ${ZOO__KEY}) -> header.authorization",
        f"text({media}) -> header.content-type",
    ]
    earlier = {
        "send-api": {"method": "POST", "url": f"{stub.url}/echo", "input": inputs},
        "send": {"provider": "send-api", "input": ["payload"], "output": ["response -> result.body"]},
    }
    tools.ok("build", script=EARLIER)
    for name, properties in earlier.items():
        marks = {"openapi": f"POST {stub.url}/echo", "digest": _digest(properties)}
        tools.ok(
            "create_node",
            name=name,
            type="Provider" if "url" in properties else "Dictionary",
            properties=properties | marks,
        )
    details = {"operationId": "send", "requestBody": json_content({"properties": {"to": {}}}, media)}
    source = described({"/echo": {"post": details}}, stub.url, components=BASIC, security=[{"key": []}])
    assert tools.ok("import_openapi", source=source, operations=["send"])["operations"][0]["status"] == status
    seen = tools.ok("run", body={"text": "to=1"})["output"]["body"]
    assert (seen["body"], seen["headers"]["authorization"]) == ("to=1", "Basic [secret:ZOO__KEY]")


TEXT, WHOLE, FLAG, ROWS = ({"type": name} for name in ("string", "integer", "boolean", "array"))


@pytest.mark.parametrize(
    ("takes", "gives", "lines"),
    [
        ({}, {"headers": {"Link": {}}}, "pages=link"),
        (
            {"starting_after": TEXT},
            {"data": ROWS, "has_more": FLAG},
            "pages=last id -> starting_after while response.has_more",
        ),
        (
            {"cursor": TEXT},
            {"data": ROWS, "meta": {"properties": {"next_cursor": TEXT}}},
            "pages=cursor response.meta.next_cursor -> cursor",
        ),
        ({"page": TEXT}, {"data": ROWS, "next_page": TEXT}, "pages=cursor response.next_page -> page"),
        ({"Page": WHOLE}, {"data": ROWS, "next_page_uri": TEXT}, "pages=next response.next_page_uri"),
        ({"page": WHOLE | {"default": 0}}, {"data": ROWS, "errors": ROWS}, "pages=page page from 0"),
        ({"startAt": WHOLE}, {"data": ROWS, "isLast": FLAG}, "pages=offset startAt until response.isLast"),
        ({"limit": WHOLE}, {"data": ROWS}, None),
        ({"page": WHOLE}, {"title": TEXT}, None),
    ],
)
def test_pages_are_suggested_in_lines_that_work(tools, wire, described, takes, gives, lines):
    parameters = [{"name": name, "in": "query", "schema": schema} for name, schema in takes.items()]
    answer = json_content(ROWS) | gives if "headers" in gives else json_content({"properties": gives})
    notes = wire(described({"/a": {"get": {"parameters": parameters, "responses": {"200": answer}}}}), "get-a").get(
        "notes"
    )
    if lines is None:
        assert notes is None
        return
    suggested = notes[0].partition("Provider: ")[2].split(" and ")
    assert suggested == [lines, *["items=response.data"] * ("data" in gives)]
    tools.ok("update_node", name="get-a-api", set=dict(line.split("=") for line in suggested))
    assert {finding["severity"] for finding in tools.ok("check_graph")["findings"]} <= {"hint"}


def test_a_long_list_comes_in_pages(tools, described):
    source = described({f"/p{number}": {"get": {}} for number in range(100)})
    first = tools.ok("import_openapi", source=source)
    assert first["truncated"]["rest"] == 'import_openapi source="api.json" offset=60'
    last = tools.ok("import_openapi", source=source, offset=60)
    assert "truncated" not in last
    assert len({*first["operations"], *last["operations"]}) == 100


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ('{"openapi": "3.0.0",', "bad-openapi"),
        ("just: yaml", "bad-openapi"),
        ("", "bad-openapi"),
        ("swagger: '1.2'", "bad-openapi"),
        ("a: [", "bad-yaml"),
        pytest.param('{"a":' * 100_000, "limit-exceeded", id="deep"),
    ],
)
def test_what_is_no_description_is_refused_with_a_fix(tools, text, code):
    (tools.workspace / "api.txt").write_text(text, encoding="utf-8")
    reply = tools.tool("import_openapi", source="api.txt")
    assert (reply["code"], bool(reply["fix"])) == (code, True)


def test_a_file_outside_the_workspace_is_refused(tools, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "api.json"
    outside.write_text('{"openapi": "3.0.0"}', encoding="utf-8")
    assert tools.tool("import_openapi", source=str(outside))["code"] == "file-refused"
    assert tools.tool("import_openapi", source="absent.json")["code"] == "unknown-file"


PIECES = ["${K}", "$", "{", "}", "{model.x}", " -> ", "->", "model.cid", "file(a)", "f:uuid()", ")", "'''", "\n", ":"]
PIECES += ["create node x", "a", "input", "7", ".", "[0]", "[]", "/", "?", "#", "@", " ", "\ud800", "é", "-", "key"]
HOSTILE = st.lists(st.sampled_from(PIECES), max_size=4).map("".join)
CONFIGURED = Environment(tuple, tuple, tuple, lambda key: "set", LIMITS, lambda graph, node: False)


def imported(document):
    description = parse_description(json.dumps(document).encode(), "api.json", None, LIMITS)
    return add_endpoints(Graph(), [endpoint_of(each, description) for each in description.operations], LIMITS)


@settings(max_examples=300, deadline=None)
@given(HOSTILE, HOSTILE, HOSTILE)
@example("", "", "\ud800")
def test_text_from_a_description_never_becomes_syntax(a, b, c):
    schema = {"properties": {a: {"default": b}, c: {}}}
    parameters = [{"name": a, "in": place, "schema": {"default": b}} for place in ("path", "query", "header")]
    details = {"operationId": a, "summary": b + c, "parameters": parameters, "security": [{c: []}]}
    details |= {
        "requestBody": json_content(schema, f"application/json;{c}"),
        "responses": {"200": json_content(schema)},
    }
    graph, (operation,) = imported(
        {
            "openapi": "3.0.3",
            "info": {"title": b},
            "servers": [{"url": f"https://a.example/{c}"}],
            "paths": {f"{b}{{{a}}}{c}": {"post": details}},
            "components": {"securitySchemes": {c: {"type": "apiKey", "in": "header", "name": b}}},
        }
    )
    script, losses = to_script(graph)
    assert losses == []
    assert to_script(built(script))[0] == script
    assert "${" not in script
    provider = graph.node(operation.provider)
    assert provider.text("url").startswith("https://a.example/")
    for source in (parse_mapping_source(split_mapping(line)[0], MERCURY_4_11) for line in provider.lines("input")):
        is_parameter = isinstance(source, PathRead) and re.fullmatch(r"\w+", source.text)
        assert is_parameter or (isinstance(source, Constant) and source.kind == "text")
    call = "\n".join(
        ["create node root\nwith properties\npurpose=p\ncreate node end\nwith properties", *operation.fetcher]
    )
    whole = built(f"{call}\nconnect root to end with then\nconnect root to apis with keeps", graph)
    assert check_graph(whole, CONFIGURED) == []


KEYS = "$ref in name schema content application/json type properties allOf anyOf required default url variables 200"
ODD = st.recursive(
    st.sampled_from([None, True, 1, 1e999, "", "query", "path", "body", "#/paths", "#/components", "//[", "{a}"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4),
    max_leaves=12,
)


@settings(max_examples=200, deadline=None)
@given(st.sampled_from([{"openapi": "3.0.0"}, {"swagger": "2.0"}]), ODD, ODD)
def test_a_value_of_the_wrong_type_anywhere_is_no_crash(version, a, b):
    details = dict.fromkeys(("operationId", "requestBody", "security", "servers", "tags", "consumes"), a)
    details |= {"parameters": [a, {"name": "q", "in": "query", "schema": b}], "responses": {"200": json_content(b)}}
    try:
        graph, _ = imported(version | {"info": a, "host": b, "components": b, "paths": {"/a": {"put": details}}})
    except Problem as problem:
        assert problem.code == "not-expressible"
    else:
        assert len(graph.nodes) == 3
