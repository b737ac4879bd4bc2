// A program of your own, which crun.toml names. It answers one JSON line for each that it reads.

scenario("an overdraft is refused", || {
    let vault = service("vault");
    vault.request("deposit", #{ account: "alice", amount: 100 });

    expect(vault.request("withdraw", #{ account: "alice", amount: 101 })).rejected("overdraft");
    expect(vault.request("balance", #{ account: "alice" }).value).eq(100);
});
