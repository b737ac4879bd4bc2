// Threshold signing: the real FROST library, on a simulated network.
import "std/signing" as signing;

scenario("two of three servers sign despite a duplicated frame", || {
    let w = signing::servers("frost-ed25519");
    on_ingress(#{ kind: "round", to: "s2", nth: 1 }).duplicate();

    w.score("sign", #{ message: "pay 5 to carol" });
    w.run();

    expect(w.lifecycle.state).eq("Published");
    expect(w.artifact("SignaturePublic")).present();
});

scenario("nothing is signed once the gate refuses", || {
    let w = signing::servers("frost-ed25519");
    on_call(#{ kind: "publish-gate" }).deny("over_limit");

    w.score("sign", #{ message: "pay 5000 to mallory" });
    w.run();

    expect(w.terminal.reason).eq("over_limit");
    expect(w.artifact("SignaturePublic")).absent();
});
