// @ts-check
// Runs a mission through `rivals mcp --yes`, and prints what each tool says. Its argument is the rivals program.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { CallToolResultSchema } from "@modelcontextprotocol/sdk/types.js";

const client = new Client({ name: "test", version: "1" });
await client.connect(new StdioClientTransport({ command: process.argv[2], args: ["mcp", "--yes"] }));

/**
 * @param {string} name
 * @param {Record<string, unknown>} given
 * @returns {Promise<string>}
 */
async function call(name, given = {}) {
  const { content, isError } = CallToolResultSchema.parse(await client.callTool({ name, arguments: given }));
  if (isError || content[0].type !== "text") throw new Error(JSON.stringify(content));
  return content[0].text;
}

const { tools } = await client.listTools();
console.log(tools.map((tool) => tool.name).sort().join(" "));
console.log(await call("start_mission", { prd_path: "prd.md" }));
/** @type {{running: boolean, inbox: unknown[]}} */
let status;
do status = JSON.parse(await call("status", { wait_seconds: 30 }));
while (status.running && !status.inbox.length);
for (const name of ["list_missions", "logs", "inbox", "report"]) console.log(await call(name));
await client.close();
