// Checks on a confidential token.

import "std/token" as flows;

/// The actor's spendable and pending balances are these.
fn balances(sim, actor, token, spendable, pending) {
    expect(sim.inspect_private_balance(actor, token)).eq(spendable);
    expect(sim.inspect_private_pending(actor, token)).eq(pending);
}

/// The escrow is exactly what `actors` hold, so they must be all the holders.
fn conserved(sim, actors, token) {
    expect(flows::holdings(sim, actors, token)).eq(sim.escrow(token));
}

/// Declares `conserved` as an invariant.
fn always_conserved(sim, actors, token) {
    invariant(`${token} is conserved`, || conserved(sim, actors, token));
}

/// All that every backend shows of its state, for comparing one moment with another.
fn observations(sim) {
    let seen = #{};
    for key in ["state.root", "state.version", "count.accounts", "count.frozen", "count.events", "operation.family"] {
        seen[key] = sim.observe(key);
    }
    seen
}

/// Calls `attempt`, which must leave the state as it was. Returns what `attempt` returns.
fn unchanged(sim, attempt) {
    let before = observations(sim);
    let result = attempt.call();
    expect(observations(sim)).eq(before);
    result
}

/// `attempt` returns an outcome that is refused for `reason` and leaves no trace. Returns it.
fn refused(sim, reason, attempt) {
    let outcome = unchanged(sim, attempt);
    expect(outcome).rejected(reason);
    expect(outcome.events).absent();
    outcome
}

/// None of `values` is in the engine's public record or in its events.
fn hides_all(sim, values) {
    expect(values).present();
    for value in values {
        expect(sim).hides(value);
        expect(sim.events()).hides(value);
    }
}

/// There is one nullifier for each consumed commitment. Needs the `commitments` capability.
fn nullifiers_in_step(sim) {
    expect(sim.observe("count.nullifiers")).eq(sim.observe("count.consumed"));
}
