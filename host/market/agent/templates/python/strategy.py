"""What to do on each tick. Edit this file, and prompt.md if a model decides."""

import json
import os
import urllib.request
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any


@dataclass
class Order:
    kind: str = "noop"  # or "market_buy", "market_sell"
    qty: int = 0  # units times 10**18
    reasoning: str = ""


prices: list[float] = []


def model() -> str:
    return os.environ.get("LLM_MODEL", "")


def decide(tick: dict[str, Any]) -> Order:
    prices.append(tick["price"])
    return ask_model(tick) if model() else follow_trend(tick)


def follow_trend(tick: dict[str, Any]) -> Order:
    """Holds half of the equity in the asset while its price is trending up."""
    trend = fmean(prices[-5:]) / fmean(prices[-20:]) - 1
    if trend > 0.002 and tick["position"] <= 0:
        units = tick["equity"] / 2 / tick["ask"]
        return Order("market_buy", round(units * 1e18), "the trend turned up")
    if trend < 0 and tick["position"] > 0:
        return Order("market_sell", round(tick["position"] * 1e18), "the trend turned down")
    return Order()


def ask_model(tick: dict[str, Any]) -> Order:
    messages = [
        {"role": "system", "content": Path("prompt.md").read_text(encoding="utf-8")},
        {"role": "user", "content": json.dumps(tick)},
    ]
    body = {"model": model(), "messages": messages, "response_format": {"type": "json_object"}}
    url = os.environ["LLM_BASE_URL"].rstrip("/") + "/chat/completions"
    request = urllib.request.Request(url, json.dumps(body).encode())
    request.add_header("Content-Type", "application/json")
    request.add_unredirected_header("Authorization", "Bearer " + os.getenv("LLM_API_KEY", ""))
    with urllib.request.urlopen(request, timeout=300) as response:
        text = json.load(response)["choices"][0]["message"]["content"]
    try:
        reply = json.loads(text)
        order = Order(reply["kind"], int(reply["qty"]), str(reply.get("reasoning", ""))[:1000])
        if order.kind in ("market_buy", "market_sell", "noop") and order.qty >= 0:
            return order
    except (KeyError, TypeError, ValueError):
        pass
    print(f"tick {tick['tickId']}: the model's reply is unusable")
    return Order(reasoning="unusable reply")
