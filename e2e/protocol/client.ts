// Lists and calls Gate's tools with an official TypeScript client, and prints what it saw.
// The client itself checks each result against the tool's output schema.
//
// usage: node client.ts v1|v2 (GATE_BINARY | URL TOKEN)

const [sdk, target, token] = process.argv.slice(2);
const info = { name: "typescript", version: "1" };
const stdio = { command: target, args: ["mcp"], env: process.env as Record<string, string> };
const http = { requestInit: { headers: { Authorization: `Bearer ${token}` } } };

async function connectV1() {
  const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
  const { StdioClientTransport } = await import("@modelcontextprotocol/sdk/client/stdio.js");
  const { StreamableHTTPClientTransport } = await import("@modelcontextprotocol/sdk/client/streamableHttp.js");
  const client = new Client(info);
  await client.connect(token ? new StreamableHTTPClientTransport(new URL(target), http) : new StdioClientTransport(stdio));
  return client;
}

async function connectV2() {
  const { Client, StreamableHTTPClientTransport } = await import("@modelcontextprotocol/client");
  const { StdioClientTransport } = await import("@modelcontextprotocol/client/stdio");
  const client = new Client(info, { versionNegotiation: { mode: { pin: "2026-07-28" } } });
  await client.connect(token ? new StreamableHTTPClientTransport(new URL(target), http) : new StdioClientTransport(stdio));
  return client;
}

const client = await (sdk === "v1" ? connectV1() : connectV2());
const { tools } = await client.listTools();
const plan = { milestones: [{ key: "M1", title: "Tax", steps: [{ key: "S1", title: "Add tax" }] }] };
const seen = {
  tools: tools.length,
  search: await client.callTool({ name: "memory_search", arguments: { query: "total" } }),
  draft: await client.callTool({ name: "timeline_draft", arguments: { goal: "add tax", plan, idempotencyKey: "k" } }),
  fault: await client.callTool({ name: "memory_search", arguments: {} }),
};
await client.close();
console.log(JSON.stringify(seen));
