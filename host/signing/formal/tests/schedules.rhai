// Random worlds, hooks and directives, each compared with the model. `--seed` gives others.

const AXES = ["public-observation", "publication-frontier", "pending-frontier", "evidence-class", "accepted-ingress"];

fn one_in(count) { random(1..=count) == 1 }

fn preserved() {
    ["vault", "session"].filter(|item| one_in(2)) + if one_in(5) { [] } else { ["keyshare"] }
}

fn selector(aliases, parties, engine) {
    let on = random(["ingress", "ingress", "egress", "egress", "call", "site"]);
    let filters = #{};
    if on in ["ingress", "egress"] {
        if one_in(3) { filters.from = random(parties); }
        if one_in(3) { filters.to = random(aliases); }
        if one_in(5) { filters.kind = random(["round", "result"]); }
    } else if on == "call" && one_in(2) {
        filters.kind = random(["bind-decision", "prepare-step", "advance-step", "publish-gate", "abort-session"]);
    }
    if one_in(6) { filters.peer = random(aliases); }
    if one_in(10) { filters.op = random(["sign", "keygen"]); }
    if one_in(10) { filters.macro_kind = random(["sign", "publish"]); }
    if one_in(10) { filters.phase = if engine == "dkls23" { "dkls23/sign/combine_recv" } else { "frost/nonce/commit_recv" }; }
    if one_in(8) { filters.after = 10 * random(0..=3); }
    if one_in(8) { filters.before = 10 * random(4..=12); }
    let action = random(["drop", "deny", "duplicate", "duplicate", "replay", "replay", "replay", "delay", "delay",
                         "drop_reply", "equivocate", "equivocate", "disconnect", "reconnect", "restart", "restart", "then"]);
    if action == "equivocate" && on in ["call", "site"] { action = "duplicate"; }
    // A restart at every frame would begin attempts without end.
    if action in ["restart", "then"] || !one_in(3) { filters.nth = random(1..=6); }
    let selected = switch on {
        "ingress" => on_ingress(filters),
        "egress" => on_egress(filters),
        "call" => on_call(filters),
        _ => on_site(filters),
    };
    [selected, action]
}

fn arm(w, aliases, parties, engine) {
    let chosen = selector(aliases, parties, engine);
    let hook = switch chosen[1] {
        "drop" => chosen[0].drop(),
        "deny" => chosen[0].deny("HOLD"),
        "duplicate" => chosen[0].duplicate(),
        "replay" => chosen[0].replay(),
        "delay" => chosen[0].delay(random([1, 10, 25, 100, 400])),
        "drop_reply" => chosen[0].drop_reply(),
        "equivocate" => chosen[0].equivocate(random(["flip-bit", "truncate"])),
        "disconnect" => chosen[0].disconnect(random(aliases)),
        "reconnect" => chosen[0].reconnect(random(aliases)),
        "then" => chosen[0].then(|frame| if one_in(2) { w.abort("CANCELLED") } else { w.score("sign", #{ message: "more" }); }),
        _ => chosen[0].restart(random(aliases), preserved()),
    };
    hook.optional();
    hook
}

for index in 0..120 {
    scenario(`schedule ${index}`, || {
        let engine = if index % 15 == 0 { "dkls23" } else { random(["frost-ed25519", "frost-secp256k1"]) };
        let peers = #{ b: ["signer"], c: ["signer", "mobile"] };
        if one_in(2) { peers.d = ["signer"]; }
        let holders = peers.keys();
        let signers = ["c", random(holders.filter(|alias| alias != "c"))];
        if engine != "dkls23" && one_in(3) { signers = holders; }
        switch random(1..=3) { 1 => peers.a = ["aggregator"], 2 => peers[holders[-1]].push("aggregator") }
        let aliases = peers.keys();
        let w = world(#{ engine: engine, threshold: 2, peers: peers, signers: signers, guard: !one_in(3),
                         timeout: random([30, 300, 30000, 30000]) });
        let scores = if engine == "dkls23" { ["sign"] } else { ["sign", "sign", "sign", "keygen", "refresh"] };

        // Chance alone seldom carries a frame from one session into another.
        if index % 6 == 1 {
            let filters = #{ from: signers[0], to: signers[1], kind: "round" };
            if one_in(2) { filters.macro_kind = "sign"; }
            on_ingress(filters).replay().optional();
            w.score("sign", #{ message: "the first payment" });
            w.run();
        }
        let hooks = [];
        for count in 0..random(1..=3) { hooks.push(arm(w, aliases, signers, engine)); }
        for turn in 0..random(1..=7) {
            switch if turn == 0 { 1 } else { random(1..=11) } {
                1 | 2 | 3 | 4 => {
                    let score = random(scores);
                    if score == "sign" { w.score(score, #{ message: `payment ${turn}` }); } else { w.score(score); }
                }
                5 => w.disconnect(random(aliases)),
                6 | 7 => w.reconnect(random(aliases)),
                8 => { let peer = random(aliases); w.restart(peer, preserved()); w.reconnect(peer); }
                9 => if one_in(2) { w.abort("CANCELLED") } else { random(hooks).off() },
                _ => hooks.push(arm(w, aliases, signers, engine)),
            }
            if one_in(5) { w.run(); } else if !one_in(5) { w.step(random(1..=20)); }
        }
        w.run();
        w.formal(#{ mode: "execute", checks: ["operational-envelope"], compare: AXES });
    });
}
