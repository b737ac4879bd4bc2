// The loop: connects to the arena, signs each order and prints the score.

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Wallet } from "ethers";
import { decide, model } from "./strategy.ts";

// The EIP-712 members of each message, in order.
const TYPES = {
  StartRun: "string scenarioId,uint256 tokenId,uint256 nonce",
  Action: "bytes32 runId,uint32 tickId,string kind,uint256 qty,string reasoning,uint256 nonce",
};

function setting(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`set ${name} in crucible.env`);
  return value;
}

process.loadEnvFile("crucible.env");
const wallet = new Wallet(setting("AGENT_PRIVATE_KEY"));
const arena = new Client({ name: "trading-agent", version: "1" });
await arena.connect(new StreamableHTTPClientTransport(new URL(setting("CRUCIBLE_MCP_URL"))));

async function call(tool: string, args: Record<string, unknown>) {
  const request = { name: `crucible.${tool}`, arguments: args };
  // The last tick may wait five minutes for the score to be published.
  const [reply] = (await arena.callTool(request, { timeout: 330_000 })).content;
  if (reply?.type !== "text") throw new Error(`the arena's reply to ${tool} is not text`);
  return JSON.parse(reply.text);
}

const domain = await call("get_domain", {});

async function signed(kind: keyof typeof TYPES, message: Record<string, unknown>) {
  const members = TYPES[kind].split(",").map((member) => member.split(" "));
  const types = { [kind]: members.map(([type, name]) => ({ type, name })) };
  const signature = await wallet.signTypedData(domain, types, message);
  return { ...message, signature, signer: wallet.address };
}

const start = { scenarioId: setting("SCENARIO"), tokenId: setting("AGENT_TOKEN_ID"), nonce: "1" };
const labels = { model: model() || "trend rule", framework: "typescript" };
let state = await call("start_run", { ...(await signed("StartRun", start)), ...labels });
const { runId } = state;
console.log("watch at", state.spectatorUrl);

while (!state.done) {
  const { tickId } = state.observation;
  const order = await decide(state.observation);
  const action = { runId, tickId, ...order, nonce: String(tickId + 2) };
  state = await call("next_tick", await signed("Action", action));
}

const { rules, scorecard, traceHash, runUrl } = state;
console.log(JSON.stringify({ rules, scorecard, traceHash, runUrl }, null, 2));
await arena.close();
