-- What can be rebuilt from the other tables. A crun that does not know of it leaves it valid.

CREATE TABLE IF NOT EXISTS captions (
    scenario BLOB PRIMARY KEY REFERENCES scenarios,
    title TEXT NOT NULL,
    fingerprint BLOB NOT NULL
) STRICT;

CREATE INDEX IF NOT EXISTS runs_by_rank
ON runs (scenario, rules, coalesce(sortino, 0) DESC, total_return DESC, number)
WHERE status = 'completed';
