scenario("a trend follower leaves before the dump", #{ tags: ["market"] }, || {
    let card = market("fakeout-pump").run(|tick| switch tick.index {
        25 | 40 => buy(0.45 * tick.equity / tick.ask),
        72 => sell(tick.position),
        _ => hold(),
    });
    expect(card.total_return).gt(0.0);
});
