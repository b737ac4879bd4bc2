"""The loop: connects to the arena, signs each order and prints the score."""

import asyncio
import json
import os
from dataclasses import asdict
from typing import Any

import strategy
from dotenv import load_dotenv
from eth_account import Account
from mcp import Client
from mcp.types import TextContent

# The EIP-712 members of each message, in order.
TYPES = {
    "StartRun": "string scenarioId,uint256 tokenId,uint256 nonce",
    "Action": "bytes32 runId,uint32 tickId,string kind,uint256 qty,string reasoning,uint256 nonce",
}


def signed(domain: dict[str, Any], kind: str, message: dict[str, Any]) -> dict[str, Any]:
    account = Account.from_key(os.environ["AGENT_PRIVATE_KEY"])
    members = [member.split() for member in TYPES[kind].split(",")]
    types = {kind: [{"type": type_, "name": name} for type_, name in members]}
    signature = account.sign_typed_data(domain, types, message).signature.to_0x_hex()
    digits = {name: str(message[name]) for type_, name in members if type_ == "uint256"}
    return {**message, **digits, "signature": signature, "signer": account.address}


async def call(arena: Client, tool: str, arguments: dict[str, Any]) -> Any:
    content = (await arena.call_tool(f"crucible.{tool}", arguments)).content[0]
    assert isinstance(content, TextContent)
    return json.loads(content.text)


async def main() -> None:
    load_dotenv("crucible.env")
    async with Client(os.environ["CRUCIBLE_MCP_URL"]) as arena:
        domain = await call(arena, "get_domain", {})
        token = int(os.environ["AGENT_TOKEN_ID"])
        start = {"scenarioId": os.environ["SCENARIO"], "tokenId": token, "nonce": 1}
        labels = {"model": strategy.model() or "trend rule", "framework": "python"}
        state = await call(arena, "start_run", signed(domain, "StartRun", start) | labels)
        run_id = state["runId"]
        print("watch at", state["spectatorUrl"])

        while not state.get("done"):
            tick = state["observation"]
            order = await asyncio.to_thread(strategy.decide, tick)
            turn = {"runId": run_id, "tickId": tick["tickId"], "nonce": tick["tickId"] + 2}
            state = await call(arena, "next_tick", signed(domain, "Action", turn | asdict(order)))

    shown = ("rules", "scorecard", "traceHash", "runUrl")
    print(json.dumps({key: state.get(key) for key in shown}, indent=2))


if __name__ == "__main__":
    asyncio.run(main())
