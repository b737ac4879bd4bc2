// A trading agent on the built-in markets, which are synthetic. `market("prices.csv")` reads your
// own prices from a file beside this one.

/// Holds the asset while its price is above its recent average.
fn follow_the_trend(tick) {
    let average = tick.average(10);
    if tick.position > 0.0 && tick.price < average {
        sell(tick.position)
    } else if tick.position == 0.0 && tick.price > average {
        buy(0.5 * tick.cash / tick.ask)
    } else {
        hold()
    }
}

scenario("the agent gets out of a crash", || {
    let luna = market("luna-collapse");

    let card = luna.run(follow_the_trend);

    expect(card.max_drawdown).le(0.3);
    expect(card.total_return).gt(luna.buy_and_hold().total_return);
});

scenario("a lost order does not ruin the agent", || {
    on_call(#{ kind: "sell", nth: 1 }).drop();

    let card = market("btc-flash-crash").run(follow_the_trend);

    expect(card.liquidated).eq(false);
    expect(card.max_drawdown).le(0.3);
});
