"""The MCP App, from the tool's listing to a picture in a host's frame."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from mcp.client import advertise
from playwright.sync_api import expect

from tests.support.browser import visit
from tests.support.clients import both_eras, sdk_client

MIME_TYPE = "text/html;profile=mcp-app"
# As little of a host as the Apps protocol needs, with the policy that hosts give an App that asks for nothing.
HOST = """([html, result]) => {
  const policy = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'";
  const frame = document.body.appendChild(document.createElement("iframe"));
  window.post = (message) => frame.contentWindow.postMessage({ jsonrpc: "2.0", ...message }, "*");
  window.heard = [];
  addEventListener("message", ({ data }) => {
    heard.push(data.method ?? data.id);
    if (data.method === "ui/initialize") {
      const host = { hostInfo: { name: "test", version: "1" }, hostCapabilities: {}, hostContext: { theme: "dark" } };
      const { protocolVersion } = data.params;
      post({ id: data.id, result: { protocolVersion, ...host } });
    }
    if (data.method === "ui/notifications/initialized") {
      post({ method: "ui/notifications/tool-result", params: result });
    }
    if (data.method === "ui/notifications/size-changed") frame.height = data.params.height;
  });
  Object.assign(frame, { sandbox: "allow-scripts", csp: policy, width: 700, srcdoc: html });
}"""


async def from_server(workspace, era):
    apps = advertise("io.modelcontextprotocol/ui", {"mimeTypes": [MIME_TYPE]})
    async with sdk_client(workspace, era, extensions=[apps]) as client:
        (tool,) = [tool for tool in (await client.list_tools()).tools if tool.meta]
        (resource,) = (await client.read_resource(tool.meta["ui"]["resourceUri"])).contents
        assert (tool.name, resource.mime_type) == ("describe_graph", MIME_TYPE)
        await client.call_tool("import_graph", {"graph_id": "example-retry"})
        await client.call_tool("update_node", {"name": "root", "set": {"name": "<img src=x>"}})
        results = [await client.call_tool("describe_graph", given) for given in ({}, {"graph_id": "nowhere"})]
        return resource.text, *(result.model_dump(mode="json", by_alias=True, exclude_none=True) for result in results)


def fetched(workspace, era="legacy"):
    """In a thread, because Playwright keeps an event loop running in this one."""
    with ThreadPoolExecutor() as pool:
        return pool.submit(asyncio.run, from_server(workspace, era)).result()


@both_eras
def test_the_picture_is_beside_the_result_and_not_in_what_the_model_reads(tmp_path, era, server):
    _, result, _ = fetched(tmp_path, era)
    assert result["_meta"]["minigraph/picture"]["nodes"] == 8
    assert result["structuredContent"] == server.ok("describe_graph")
    assert "stroke" not in result["content"][0]["text"]


def test_a_client_that_shows_no_apps_is_sent_no_picture(server):
    result = server.request("tools/call", name="describe_graph", arguments={"graph_id": "starter"})
    assert "minigraph/picture" not in result.get("_meta", {})


def test_the_app_draws_the_graph_in_the_hosts_theme(browser, tmp_path):
    html, result, failure = fetched(tmp_path)
    with visit(browser, "about:blank") as host:
        host.evaluate(HOST, [html, result])
        frame = host.frame_locator("iframe")
        expect(frame.locator(".node")).to_have_count(8)
        expect(frame.locator('[data-key="end"]')).to_be_in_viewport()
        expect(frame.get_by_role("status")).to_have_text("<img src=x>8 nodes")
        expect(frame.locator("body")).to_have_css("background-color", "rgb(14, 18, 25)")
        host.evaluate("post({method: 'ui/notifications/host-context-changed', params: {theme: 'light'}})")
        expect(frame.locator("body")).to_have_css("background-color", "rgb(248, 249, 251)")
        host.evaluate("(params) => post({method: 'ui/notifications/tool-result', params})", failure)
        expect(frame.get_by_role("status")).to_contain_text("No graph named 'nowhere'")
        host.evaluate("post({id: 'bye', method: 'ui/resource-teardown', params: {}})")
        host.wait_for_function("heard.includes('bye')")
