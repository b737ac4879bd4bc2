// A confidential token. `crun` runs this on a test double, and `crun --backend stellar` or
// `crun --backend solana` on a real engine.
import "std/token" as token;

scenario("a transfer pays and hides its amount", || {
    let sim = token::funded("usd", #{ alice: 900_000, bob: 0 });

    expect(sim.transfer("alice", "bob", "usd", 417_233)).accepted();

    expect(sim.inspect_private_pending("bob", "usd")).eq(417_233);
    expect(sim).hides(417_233);
});

scenario("a duplicated transfer pays once", || {
    let sim = token::funded("usd", #{ alice: 100, bob: 0 });
    on_call(#{ kind: "transfer" }).duplicate();

    let sent = sim.transfer("alice", "bob", "usd", 40);

    expect(sent.deliveries[1]).rejected();
    expect(sim.inspect_private_pending("bob", "usd")).eq(40);
});

// A campaign tries random sequences of its actions, and shrinks one that breaks an invariant.
fuzz("transfers conserve value", #{ runs: 16, depth: 10 }, || {
    let sim = token::funded("usd", #{ alice: 100, bob: 100 });
    let actors = ["alice", "bob"];

    action("transfer", #{ from: actors, to: actors, amount: 0..=150 }, |a| {
        sim.transfer(a.from, a.to, "usd", a.amount);
    });
    action("merge", #{ actor: actors }, |a| sim.merge(a.actor, "usd"));

    invariant("the total stays the same", || {
        expect(token::holdings(sim, actors, "usd")).eq(200);
    });
});
