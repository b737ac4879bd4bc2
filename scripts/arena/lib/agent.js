// A client on the official MCP SDK and ethers. It shares no code with crun.

import assert from "node:assert/strict";

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { parseEther, toBeHex, Wallet } from "ethers";

/** @typedef {Record<string, any>} Json */
/** @typedef {(observation: Json) => Json} Strategy */

const MEMBERS = {
  StartRun: "string scenarioId,uint256 tokenId,uint256 nonce",
  Action: "bytes32 runId,uint32 tickId,string kind,uint256 qty,string reasoning,uint256 nonce",
  AbortRun: "bytes32 runId,string reason,uint256 nonce",
};

/** @param {number} number */
export const wallet = (number) => new Wallet(toBeHex(number, 32));

/** @param {number} token @param {Wallet} key */
export const allow = (token, key) => ["--allow", `${token}:${key.address}`];

/** Buys on one tick and sells on another.
 * @param {number} buy @param {number} sell @returns {Strategy} */
export const roundTrip = (buy, sell, units = "1") => ({ tickId }) => {
  const kind = { [buy]: "market_buy", [sell]: "market_sell" }[tickId];
  return kind ? { kind, qty: String(parseEther(units)), reasoning: `${kind} on tick ${tickId}` } : {};
};

/** Expects the protocol's form of a refusal. @param {Promise<unknown>} call @param {string} start */
export function refused(call, start) {
  return assert.rejects(call, { code: -32603, message: new RegExp(`^${start}`) });
}

/** @param {import("node:test").TestContext} t @param {string} url @param {Wallet} key */
export async function connect(t, url, key) {
  const client = new Client({ name: "test-agent", version: "1" });
  const reconnectionOptions = {
    maxRetries: 0,
    initialReconnectionDelay: 0,
    maxReconnectionDelay: 0,
    reconnectionDelayGrowFactor: 1,
  };
  await client.connect(new StreamableHTTPClientTransport(new URL("/v1", url), { reconnectionOptions }));
  t.after(() => client.close());

  /** @param {string} tool @param {Json} args @returns {Promise<any>} */
  async function call(tool, args = {}) {
    const result = /** @type {Json} */ (await client.callTool({ name: `crucible.${tool}`, arguments: args }));
    assert(!result.isError);
    return JSON.parse(result.content[0].text);
  }
  const domain = await call("get_domain", { network: "testnet" });

  /** @param {keyof typeof MEMBERS} primary @param {Json} message @returns {Promise<Json>} */
  async function sign(primary, message) {
    const members = MEMBERS[primary].split(",").map((member) => member.split(" "));
    const types = { [primary]: members.map(([type, name]) => ({ type, name })) };
    return { ...message, signer: key.address, signature: await key.signTypedData(domain, types, message) };
  }

  const start = async (/** @type {Json} */ fields = {}) =>
    call("start_run", await sign("StartRun", { scenarioId: "fakeout-pump", tokenId: "1", nonce: "1", ...fields }));

  /** @param {string} runId @param {number} tickId @param {Json} fields */
  const action = (runId, tickId, fields = {}) =>
    sign("Action", { runId, tickId, kind: "noop", qty: "0", reasoning: "", nonce: `${tickId + 2}`, ...fields });

  /** @type {(...args: Parameters<typeof action>) => Promise<Json>} */
  const tick = async (...args) => call("next_tick", await action(...args));

  /** Plays on from `run.observation`, which it keeps up to date. Gives the last reply.
   * @param {Json} run @param {Strategy} strategy */
  async function play(run, strategy, until = Infinity) {
    /** @type {Json} */
    let reply = {};
    while (run.observation && run.observation.tickId < until) {
      reply = await tick(run.runId, run.observation.tickId, strategy(run.observation));
      run.observation = reply.observation;
    }
    return reply;
  }

  return { client, domain, call, sign, start, action, tick, play };
}
