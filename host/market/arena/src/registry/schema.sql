-- Version 1 of the registry. A later version migrates from this one.

CREATE TABLE scenarios (
    hash BLOB PRIMARY KEY, -- SHA-256 of the line
    line TEXT NOT NULL     -- as in a trace
) STRICT;

CREATE TABLE runs (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id BLOB NOT NULL UNIQUE,
    token TEXT NOT NULL,
    status TEXT NOT NULL CHECK (status IN ('active', 'completed', 'aborted')),
    ticks INTEGER NOT NULL,
    touched INTEGER NOT NULL, -- Unix seconds
    scenario BLOB NOT NULL REFERENCES scenarios,
    scenario_id TEXT NOT NULL,
    rules TEXT NOT NULL,
    model TEXT NOT NULL,
    framework TEXT NOT NULL,
    sortino REAL,
    total_return REAL,
    max_drawdown REAL,
    trades INTEGER,
    abort_reason TEXT,
    chain_run TEXT,
    chain_transaction TEXT,
    publish_error TEXT,
    attestation TEXT, -- as in a trace
    header TEXT NOT NULL -- as in a trace
) STRICT;

CREATE INDEX runs_by_status ON runs (status, token);

CREATE TABLE steps (
    run INTEGER NOT NULL REFERENCES runs,
    tick INTEGER NOT NULL,
    line TEXT NOT NULL, -- as in a trace
    PRIMARY KEY (run, tick)
) STRICT;
