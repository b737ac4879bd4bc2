import "std/token" as token;

const LIMITS = #{ low: 0x10, high: 1_000_000, mask: 0b1010, rate: 2.5e3 };

/* Two kinds of scenario, and two of campaign. */
scenario("a payment", #{ tags: ["smoke"] }, || {
    let sim = token::funded("usd", #{ alice: 417_233, bob: 0 });
    on_call(#{ kind: "transfer", nth: 1 }).duplicate();
    invariant("covered", || sim.escrow("usd") >= 0);
    expect(sim.transfer("alice", "bob", "usd", LIMITS.low)).accepted();
    log([`paid ${LIMITS.low}`, 'é', (), secret("170141183460469231731687303715884105727")]);
});
scenario("skips", #{ needs: ["real"] }, || 1);
scenario("fails", || expect(1 << 4).eq(-17));
fuzz("holds", #{ runs: 4, depth: 3 }, || {
    action("add", #{ n: 0..=99, to: ["a", "b"] }, |a| { assume(a.n > 9); assert(true) }).weight(2);
});
fuzz("breaks", #{ runs: 4, depth: 3 }, || { action("roll", #{ n: 0..9 }, |a| assert(a.n < 2)); });
