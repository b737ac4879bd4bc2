// Flows on a confidential token. A refusal inside one fails the scenario.

/// Registers each of `actors` for `token`.
fn register_all(sim, actors, token) {
    for actor in actors {
        sim.register(actor, token);
    }
}

/// Makes `amount` of a registered actor's public funds spendable.
fn fund(sim, actor, token, amount) {
    sim.deposit(actor, token, amount);
    sim.merge(actor, token);
}

/// A simulator in which each actor of `balances` is registered and can spend that much.
fn funded(token, balances) {
    let sim = simulator();
    for actor in balances.keys() {
        sim.register(actor, token);
        if big(balances[actor]) != 0 {
            fund(sim, actor, token, balances[actor]);
        }
    }
    sim
}

/// Transfers, and merges for the recipient. Returns the transfer's outcome.
fn pay(sim, from, to, token, amount) {
    let outcome = sim.transfer(from, to, token, amount);
    expect(outcome).accepted();
    sim.merge(to, token);
    outcome
}

/// Merges whatever is pending, and withdraws everything.
fn cash_out(sim, actor, token) {
    if sim.inspect_private_pending(actor, token) > 0 {
        sim.merge(actor, token);
    }
    let balance = sim.inspect_private_balance(actor, token);
    if balance > 0 {
        sim.withdraw(actor, token, balance);
    }
}

/// What `actors` hold in confidence, spendable and pending, as a private number.
fn holdings(sim, actors, token) {
    let total = secret(0);
    for actor in actors {
        total += sim.inspect_private_balance(actor, token) + sim.inspect_private_pending(actor, token);
    }
    total
}

/// The kind of each event, in order.
fn kinds(events) {
    events.map(|event| event.kind)
}
