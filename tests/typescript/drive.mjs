// node drive.mjs SERVER WORKSPACE
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [command, workspace] = process.argv.slice(2);
const client = new Client({ name: "typescript-test", version: "1" });
await client.connect(new StdioClientTransport({ command, args: ["--workspace", workspace] }));
const call = (name, args) => client.callTool({ name, arguments: args });

const { tools } = await client.listTools();
assert.ok(tools.some((tool) => tool.name === "build"));

const guide = (await call("help", {})).content[0].text;
const starter = guide.split("```")[1];
const built = await call("build", { script: starter, bodies: [{ name: "Zoë" }] });
assert.deepEqual(built.structuredContent.runs[0].output.body, { greeting: "Hello Zoë" });

await call("deploy_graph", { graph_id: "greet", as_tool: true });
assert.ok((await client.listTools()).tools.some((tool) => tool.name === "greet"));
assert.deepEqual((await call("greet", { name: "Bo" })).structuredContent.body, { greeting: "Hello Bo" });

const refused = await call("connect", { source: "root", target: "edn" });
assert.equal(refused.isError, true);
assert.equal(refused.structuredContent.code, "unknown-node");

await client.close();
console.log("The TypeScript client built, ran and published a graph");
