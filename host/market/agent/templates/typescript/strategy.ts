// What to do on each tick. Edit this file, and prompt.md if a model decides.

import { readFileSync } from "node:fs";

export interface Tick {
  tickId: number;
  price: number;
  bid: number;
  ask: number;
  position: number;
  cash: number;
  equity: number;
  news: { headline: string; body: string }[];
  ticksRemaining: number;
}

export interface Order {
  kind: "market_buy" | "market_sell" | "noop";
  /** Units times 10^18, in decimal digits. */
  qty: string;
  reasoning: string;
}

const HOLD: Order = { kind: "noop", qty: "0", reasoning: "" };
const prices: number[] = [];

export const model = () => process.env.LLM_MODEL ?? "";

export async function decide(tick: Tick): Promise<Order> {
  prices.push(tick.price);
  return model() ? askModel(tick) : followTrend(tick);
}

const scaled = (units: number) => BigInt(Math.round(units * 1e18)).toString();

function average(ticks: number): number {
  const recent = prices.slice(-ticks);
  return recent.reduce((sum, price) => sum + price) / recent.length;
}

/** Holds half of the equity in the asset while its price is trending up. */
function followTrend(tick: Tick): Order {
  const trend = average(5) / average(20) - 1;
  if (trend > 0.002 && tick.position <= 0) {
    const qty = scaled(tick.equity / 2 / tick.ask);
    return { kind: "market_buy", qty, reasoning: "the trend turned up" };
  }
  if (trend < 0 && tick.position > 0) {
    return { kind: "market_sell", qty: scaled(tick.position), reasoning: "the trend turned down" };
  }
  return HOLD;
}

async function askModel(tick: Tick): Promise<Order> {
  const messages = [
    { role: "system", content: readFileSync("prompt.md", "utf8") },
    { role: "user", content: JSON.stringify(tick) },
  ];
  const { LLM_BASE_URL = "", LLM_API_KEY = "" } = process.env;
  const response = await fetch(`${LLM_BASE_URL.replace(/\/$/, "")}/chat/completions`, {
    method: "POST",
    redirect: "error",
    headers: { "content-type": "application/json", authorization: `Bearer ${LLM_API_KEY}` },
    body: JSON.stringify({ model: model(), messages, response_format: { type: "json_object" } }),
  });
  if (!response.ok) throw new Error(`the model's server answered HTTP ${response.status}`);
  const { choices } = (await response.json()) as { choices: { message: { content: string } }[] };
  try {
    const { kind, qty, reasoning = "" } = JSON.parse(choices[0].message.content);
    if (["market_buy", "market_sell", "noop"].includes(kind) && /^\d+$/.test(qty)) {
      return { kind, qty: String(qty), reasoning: String(reasoning).slice(0, 1000) };
    }
  } catch {
    // Not JSON, which is one more way to be unusable.
  }
  console.log(`tick ${tick.tickId}: the model's reply is unusable`);
  return { ...HOLD, reasoning: "unusable reply" };
}
