import "std/signing" as signing;

scenario("a phone signs over a bad network", #{ tags: ["network"] }, || {
    let w = signing::mobile_quorum("frost-ed25519");
    w.standard_invariants();
    on_ingress(#{ from: "s1", to: "phone", nth: 1 }).restart("phone", ["vault", "keyshare", "session"]);
    on_ingress(#{ from: "phone", to: "s1", nth: 1 }).duplicate();
    on_egress(#{ from: "phone", to: "agg", nth: 1 }).delay(250);
    signing::published(signing::sign(w, "pay 5 to carol"));
});

scenario("a lie and a lost frame each end their session", || {
    let w = signing::servers("frost-ed25519");
    let lie = on_egress(#{ from: "s2", macro_kind: "sign" }).equivocate("flip-bit");
    expect(signing::sign(w, "pay 5 to carol").lifecycle.state).eq("Aborted");
    lie.off();
    on_ingress(#{ from: "s2", nth: 1 }).drop();
    w.disconnect("s3");
    expect(signing::sign(w, "pay 6 to dave").lifecycle.state).eq("TimedOut");
});
