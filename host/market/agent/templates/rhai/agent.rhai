// `crun bench --agent agent.rhai` is the loop: it connects, signs, and calls `decide` on each tick.
// To have a model decide instead: `crun bench --provider NAME --prompt-file prompt.md`.

/// Holds half of the equity in the asset while its price is trending up.
/// `this` is a map that lasts for the run, if you need to remember something.
fn decide(tick) {
    let trend = tick.average(5) / tick.average(20) - 1.0;
    if trend > 0.002 && tick.position <= 0.0 {
        buy(tick.equity / 2.0 / tick.ask, "the trend turned up")
    } else if trend < 0.0 && tick.position > 0.0 {
        sell(tick.position, "the trend turned down")
    } else {
        hold()
    }
}
