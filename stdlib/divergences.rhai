// The known differences between the shipped token backends.

import "std/token" as flows;

private fn ready() {
    flows::funded("usd", #{ alice: 900_000, bob: 0 })
}

private fn with_frozen(actor) {
    let sim = ready();
    sim.freeze(actor, "usd");
    sim
}

// A transfer to Bob and a withdrawal.
private fn spends(sim, actor, amount, options) {
    [sim.transfer(actor, "bob", "usd", amount, options), sim.withdraw(actor, "usd", amount, options)]
}

private fn entry(name, op, double, stellar, solana, witness) {
    #{ name: name, sides: #{ op: op, double: double, stellar: stellar, solana: solana }, witness: witness }
}

// The double refuses these outright, so they arise only in a run without it.
private fn between_engines(name, op, only, stellar, solana, witness) {
    #{ name: name, sides: #{ op: op, only: only, stellar: stellar, solana: solana }, witness: witness }
}

/// Each divergence as a map of `name`, `sides` and `witness`.
fn all() {
    let spend = ["transfer", "withdraw"];
    let missing = #{ proof: "missing" };
    let invalid = #{ proof: "invalid" };
    let unused = entry("a withdrawal of zero from an unused account", "withdraw", "zero_amount", "accepted", "invalid_proof",
        || ready().withdraw("bob", "usd", 0));
    unused.sides.only = "zero_amount";
    [
        entry("a self-transfer", "transfer", "self_transfer", "accepted", "accepted",
            || ready().transfer("alice", "alice", "usd", 400)),
        entry("an amount of zero", ["deposit"] + spend, "zero_amount", "accepted", "accepted", || {
            let sim = ready();
            [sim.deposit("alice", "usd", 0)] + spends(sim, "alice", 0, #{})
        }),
        unused,
        entry("a merge with nothing pending", "merge", "empty_merge", "accepted", "accepted",
            || ready().merge("alice", "usd")),
        entry("a freeze of an unregistered actor", "freeze", "not_registered", "accepted", "accepted",
            || ready().freeze("carol", "usd")),
        entry("a thaw of an unregistered actor", "thaw", "not_registered", "accepted", "other",
            || ready().thaw("carol", "usd")),
        entry("a freeze of a frozen account", "freeze", "accepted", "accepted", "frozen",
            || with_frozen("bob").freeze("bob", "usd")),
        entry("a thaw of an account that is not frozen", "thaw", "accepted", "accepted", "other",
            || ready().thaw("bob", "usd")),
        entry("a missing proof", ["register"] + spend, "missing_proof", "invalid_proof", "missing_proof", || {
            let sim = ready();
            [sim.register("carol", "usd", missing)] + spends(sim, "alice", 1, missing)
        }),
        entry("a replayed or stale proof", spend, "consumed_commitment", "invalid_proof", "invalid_proof", || {
            let sim = ready();
            spends(sim, "alice", 400, #{}).map(|sent| sim.resubmit(sent))
        }),
        entry("a proof from an undone history", spend, "unknown_commitment", "invalid_proof", "invalid_proof", || {
            let sim = ready();
            let start = sim.snapshot();
            flows::fund(sim, "alice", "usd", 1);
            let prepared = [sim.prepare("transfer", "alice", "bob", "usd", 1), sim.prepare("withdraw", "alice", "usd", 1)];
            sim.rollback(start);
            prepared.map(|each| sim.submit(each))
        }),
        entry("a deposit of 2^63", "deposit", "insufficient_balance", "overflow", "insufficient_balance",
            || ready().deposit("alice", "usd", "9223372036854775808")),
        entry("a deposit of 2^64 or more", "deposit", "insufficient_balance", "overflow", "overflow",
            || ready().deposit("alice", "usd", "18446744073709551616")),
        between_engines("a withdrawal of zero, sent again", "withdraw", "zero_amount", "invalid_proof", "accepted", || {
            let sim = ready();
            sim.resubmit(sim.withdraw("alice", "usd", 0))
        }),
        between_engines("a merged self-transfer, sent again", "transfer", "self_transfer", "invalid_proof", "accepted", || {
            let sim = ready();
            sim.resubmit(flows::pay(sim, "alice", "alice", "usd", 400))
        }),

        // Of two faults, each backend names the one that it looks for first.
        entry("a wrong signer freezes a frozen account", "freeze", "unauthorized", "unauthorized", "frozen",
            || with_frozen("bob").freeze("bob", "usd", #{ signer: "alice" })),
        entry("a wrong signer thaws an account that is not frozen", "thaw", "unauthorized", "unauthorized", "other",
            || ready().thaw("bob", "usd", #{ signer: "alice" })),
        entry("a frozen account sends no proof", spend, "frozen", "frozen", "missing_proof",
            || spends(with_frozen("alice"), "alice", 1, missing)),
        entry("an unregistered actor sends no proof", spend, "not_registered", "not_registered", "missing_proof",
            || spends(ready(), "carol", 1, missing)),
        entry("an unregistered actor deposits too much", "deposit", "not_registered", "not_registered", "insufficient_balance",
            || ready().deposit("carol", "usd", 1_000_000_000_001)),
        entry("an unregistered actor pays a frozen account", "transfer", "frozen", "frozen", "not_registered",
            || with_frozen("bob").transfer("carol", "bob", "usd", 1)),
        entry("a forged proof pays a frozen account", "transfer", "frozen", "frozen", "invalid_proof",
            || with_frozen("bob").transfer("alice", "bob", "usd", 1, #{ proof: "forged" })),
        entry("a forged proof pays an unregistered actor", "transfer", "not_registered", "not_registered", "invalid_proof",
            || ready().transfer("alice", "carol", "usd", 1, #{ proof: "forged" })),
        entry("a second registration has a bad proof", "register", "already_registered", "invalid_proof", "already_registered",
            || ready().register("alice", "usd", invalid)),
        entry("a self-transfer has a bad proof", "transfer", "self_transfer", "invalid_proof", "invalid_proof",
            || ready().transfer("alice", "alice", "usd", 1, invalid)),
        entry("an amount of zero has a bad proof", spend, "zero_amount", "invalid_proof", "invalid_proof",
            || spends(ready(), "alice", 0, invalid)),
        entry("a spend is prepared before its sender registers", spend, "insufficient_balance", "invalid_proof", "invalid_proof", || {
            let sim = ready();
            let prepared = [sim.prepare("transfer", "carol", "bob", "usd", 1), sim.prepare("withdraw", "carol", "usd", 1)];
            sim.register("carol", "usd");
            prepared.map(|each| sim.submit(each))
        }),
    ]
}

/// Declares the divergences with these names.
fn declare(names) {
    let known = all();
    for name in names {
        let found = known.find(|each| each.name == name);
        if found == () {
            throw `no known divergence is called "${name}"`;
        }
        if "double" in found.sides || supports("real") {
            divergence(name, found.sides, found.witness);
        }
    }
}

/// Declares every one.
fn declare_all() {
    declare(all().map(|each| each.name));
}
