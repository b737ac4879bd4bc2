// A double of the published Crucible server, on the official MCP SDK and ethers, for testing
// `crun bench`. It prints its URL, checks signatures and nonces, and scores as Crucible does,
// but for an agent whose version is `favourite`: that one gets a better return than it earned.

import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { NodeStreamableHTTPServerTransport } from "@modelcontextprotocol/node";
import { Server } from "@modelcontextprotocol/server";
import { hexlify, randomBytes, verifyTypedData } from "ethers";

const PRICES = [100, 110, 120, 90, 150];
const TOKEN = "42";
const verifyingContract = "0x80C1496980BA1183f8368F6072a130D7B01eDA7D";
const domain = { name: "CrucibleBench", version: "2", chainId: 16602, verifyingContract };
const MEMBERS = {
  StartRun: "string scenarioId,uint256 tokenId,uint256 nonce",
  Action: "bytes32 runId,uint32 tickId,string kind,uint256 qty,string reasoning,uint256 nonce",
};

/** @typedef {Record<string, any>} Args */
/** @typedef {{ nonce: number, position: number, cash: number, equity: number[], wins: boolean[], bonus: number }} Run */
/** @type {Map<string, Run>} */
const runs = new Map();

/** @param {keyof typeof MEMBERS} kind @param {Args} args */
function requireSigned(kind, args) {
  const members = MEMBERS[kind].split(",").map((member) => member.split(" "));
  const types = { [kind]: members.map(([type, name]) => ({ type, name })) };
  const signer = verifyTypedData(domain, types, args, args.signature);
  if (signer.toLowerCase() !== args.signer.toLowerCase()) throw new Error("BAD_SIGNATURE");
}

/** @param {number[]} values */
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / (values.length || 1);

/** @param {Run} run */
function score({ equity, wins, bonus }) {
  const returns = equity.slice(1).map((value, before) => value / equity[before] - 1);
  const downside = Math.sqrt(mean(returns.map((change) => Math.min(change, 0) ** 2)));
  const falls = equity.map((value, tick) => value / Math.max(...equity.slice(0, tick + 1)) - 1);
  return {
    sortino: downside ? mean(returns) / downside : 1e6 * Math.sign(mean(returns)),
    maxDrawdownPct: Math.min(...falls),
    totalReturnPct: equity[equity.length - 1] / equity[0] - 1 + bonus,
    winRate: mean(wins.map(Number)),
  };
}

/** @param {Run} run */
function observe({ nonce, position, cash }) {
  const [tickId, price] = [nonce - 1, PRICES[nonce - 1]];
  const [equity, ticksRemaining] = [cash + position * price, PRICES.length - tickId];
  return { tickId, price, bid: price, ask: price, position, cash, equity, news: [], ticksRemaining };
}

/** @type {Record<string, (args: Args) => unknown>} */
const tools = {
  "crucible.get_domain": () => domain,
  "crucible.list_scenarios": () => [
    { id: "climb", name: "Climb", kind: "synthetic", totalTicks: PRICES.length, asset: "X-USD" },
  ],
  "crucible.start_run"(args) {
    requireSigned("StartRun", args);
    if (args.tokenId !== TOKEN) throw new Error("UNAUTHORIZED");
    const [runId, bonus] = [hexlify(randomBytes(32)), args.agentVersion === "favourite" ? 0.01 : 0];
    const run = { nonce: 1, position: 0, cash: 10000, equity: [], wins: [], bonus };
    runs.set(runId, run);
    const spectatorUrl = `http://127.0.0.1/${args.network}/${args.framework}/${args.agentVersion}`;
    return { runId, ticksRemaining: PRICES.length, observation: observe(run), spectatorUrl };
  },
  "crucible.next_tick"(args) {
    const run = runs.get(args.runId);
    if (!run) throw new Error("Unknown runId");
    requireSigned("Action", args);
    if (args.nonce !== String(run.nonce + 1)) throw new Error("BAD_NONCE");
    const { tickId: tick, price } = observe(run);
    const [side, qty] = [args.kind.replace("market_", ""), Number(args.qty) / 1e18];
    const ts = new Date(tick * 1000).toISOString();
    const fill = { orderId: `m-${tick}`, side, qty, price, feeBps: 0, ts, tick };
    const change = side === "noop" ? 0 : side === "buy" ? qty : -qty;
    run.position += change;
    run.cash -= change * price;
    run.equity.push(run.cash + run.position * price);
    if (side !== "noop" && tick > 0) run.wins.push(run.equity[tick] > run.equity[tick - 1]);
    const ticksRemaining = PRICES.length - run.nonce++;
    const reply = { tickId: args.tickId, fill: side === "noop" ? {} : { fill }, ticksRemaining };
    if (ticksRemaining > 0) return { ...reply, done: false, observation: observe(run) };
    const scorecard = score(run);
    return { ...reply, done: true, scorecard, traceJsonl: "", published: false, publishError: "no gas" };
  },
};

/** @type {Map<unknown, NodeStreamableHTTPServerTransport>} */
const sessions = new Map();

async function openSession() {
  /** @type {NodeStreamableHTTPServerTransport} */
  const transport = new NodeStreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    onsessioninitialized: (id) => void sessions.set(id, transport),
  });
  const server = new Server({ name: "double", version: "2.1.0" }, { capabilities: { tools: {} } });
  server.setRequestHandler("tools/call", ({ params }) => ({
    content: [{ type: "text", text: JSON.stringify(tools[params.name](params.arguments ?? {})) }],
  }));
  await server.connect(transport);
  return transport;
}

const http = createServer(async (request, response) => {
  const transport = sessions.get(request.headers["mcp-session-id"]) ?? (await openSession());
  await transport.handleRequest(request, response);
});
http.listen(0, "127.0.0.1", () => {
  const { port } = /** @type {import("node:net").AddressInfo} */ (http.address());
  console.log(`http://127.0.0.1:${port}/v1`);
});
// The test's end closes this pipe, however it ends.
process.stdin.on("end", () => process.exit()).resume();
