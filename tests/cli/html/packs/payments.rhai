// With the packs beside it, a sample of all that the HTML report shows. Some of it fails on purpose.

fn funded() {
    let sim = simulator();
    sim.register("alice", "usd");
    sim.register("bob", "usd");
    sim.deposit("alice", "usd", 900_000);
    sim.merge("alice", "usd");
    sim
}

scenario("a transfer hides its amount", #{ tags: ["privacy"] }, || {
    let sim = funded();
    expect(sim.transfer("alice", "bob", "usd", 417_233)).accepted();
    expect(sim).hides(417_233);
    sim.merge("bob", "usd");
    expect(sim.withdraw("bob", "usd", 500_000)).rejected();
    expect(sim.inspect_private_balance("alice", "usd")).eq(482_767);
});

scenario("a payment that is sent twice is refused as frozen", #{ tags: ["network"] }, || {
    let sim = funded();
    on_call(#{ kind: "transfer" }).duplicate();
    log("the gateway retries");
    let paid = sim.transfer("alice", "bob", "usd", 25_000);
    expect(paid.deliveries[1]).rejected("frozen");
});

scenario("the engine checks a real signature", #{ needs: ["real"] }, || assert(true));

fuzz("a wallet's running total matches its balance", #{ runs: 64, depth: 30, tags: ["model"] }, || {
    let sim = funded();
    let wallet = #{ total: 900_000 };
    action("deposit", #{ amount: 1..=1000 }, |a| {
        if sim.deposit("alice", "usd", a.amount).accepted { wallet.total += a.amount; }
    });
    action("merge", || sim.merge("alice", "usd"));
    invariant("all of it can be spent", || {
        expect(sim.inspect_private_balance("alice", "usd")).eq(wallet.total);
    });
});

fuzz("the token keeps its invariants", #{ runs: 16, depth: 40, tags: ["model"] }, || {
    let sim = funded();
    sim.standard_actions();
    sim.standard_invariants();
});
