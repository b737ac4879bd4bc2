"""A vault of accounts on SQLite, as a crun service. crun's tutorial finds its planted bug."""

import json
import sqlite3
import sys
from typing import Any


class Rejected(Exception):
    """Carries the code of a refusal."""


class Vault:
    def __init__(self) -> None:
        self.db = sqlite3.connect(":memory:")
        self.db.execute("CREATE TABLE accounts (name TEXT PRIMARY KEY, balance INTEGER NOT NULL)")

    def reset(self, seed: int) -> None:
        self.db.execute("DELETE FROM accounts")

    def balance(self, account: str) -> int:
        row = self.db.execute("SELECT balance FROM accounts WHERE name = ?", [account]).fetchone()
        return int(row[0]) if row else 0

    def total(self) -> int:
        return int(self.db.execute("SELECT total(balance) FROM accounts").fetchone()[0])

    def deposit(self, account: str, amount: int) -> None:
        self.store(account, self.balance(account) + amount)

    def withdraw(self, account: str, amount: int) -> None:
        self.store(account, self.balance(account) - amount)

    def transfer(self, source: str, target: str, amount: int) -> None:
        debited, credited = self.balance(source) - amount, self.balance(target) + amount
        self.store(source, debited)
        self.store(target, credited)

    def store(self, account: str, balance: int) -> None:
        if balance < 0:
            raise Rejected("overdraft")
        self.db.execute("REPLACE INTO accounts VALUES (?, ?)", [account, balance])


OPS = {"reset", "balance", "total", "deposit", "withdraw", "transfer"}


def answer(vault: Vault, op: str, args: dict[str, Any]) -> dict[str, Any]:
    if op not in OPS:
        raise ValueError(f"unknown op {op!r}")
    try:
        with vault.db:
            return {"ok": getattr(vault, op)(**args)}
    except Rejected as refusal:
        return {"rejected": str(refusal)}


def main() -> None:
    vault = Vault()
    for line in sys.stdin:
        request = json.loads(line)
        reply = answer(vault, request["op"], request["args"])
        print(json.dumps({"id": request["id"], **reply}), flush=True)


if __name__ == "__main__":
    main()
