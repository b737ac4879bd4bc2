//! One run, live or finished. It shows no price that the agent has not seen.

use crun_core::Result;
use crun_core::figure::{Chart, Series, Style};
use crun_market::{Execution, Observation, Run, Scorecard, Side};
use crun_report::html::chart;
use maud::{Markup, html};

use super::{agent_name, amount, gain, layout, percent, sortino};
use crate::Arena;
use crate::registry::{Entry, Status};
use crate::replay::Replay;
use crate::web::Site;

const DECISIONS: usize = 250;

struct Decision {
    observation: Observation,
    reasoning: String,
    execution: Execution,
    equity: f64,
}

pub fn run(arena: &Arena, site: &Site, entry: &Entry) -> Result<String> {
    let mut replay = Replay::begin(arena, entry)?;
    let mut decisions = Vec::new();
    replay.catch_up(arena, entry, |step, execution, run| {
        let (reasoning, equity) = (step.arguments().reasoning, run.scorecard().final_equity);
        decisions.push(Decision { observation: step.observation, reasoning, execution, equity });
    })?;
    let (run, labels) = (&replay.run, &replay.header.labels);
    let (scenario, card) = (run.scenario(), run.scorecard());
    let (total, name) = (scenario.ticks().len(), agent_name(&labels.model));
    let completed = entry.status == Status::Completed;
    let yardstick = completed.then(|| Run::buy_and_hold(scenario.clone(), run.rules()));
    let publishing = completed
        && arena.chain_of(&replay.header).is_some()
        && entry.publication.is_none()
        && entry.publish_error.is_none();
    let feed = (entry.status == Status::Active || publishing).then_some(entry.id);

    let body = html! { main data-feed=[feed] {
        h1 {
            bdi { (name) } " "
            span class={ "badge " (entry.status.name()) } #status {
                @if entry.status == Status::Active { "live" } @else { (entry.status.name()) }
            }
        }
        p.muted {
            (scenario.manifest().title) " · " (scenario.manifest().asset) " · " (entry.rules)
            " rules · " span #played { (entry.ticks) " of " (total) " ticks" }
        }
        @if entry.status == Status::Active { progress value=(entry.ticks) max=(total) {} }
        @if let Some(reason) = &entry.abort_reason {
            p.notice { "Aborted, so it has no score. Reason: " bdi { (reason) } }
        }
        @if card.liquidated { p.notice { "The account was liquidated." } }
        (figures(&card, yardstick.transpose()?))
        (charts(&decisions, run))
        (log(&decisions))
        (record(arena, site, entry, &replay)?)
    } };
    Ok(layout(site, &format!("{name} on {}", scenario.id()), body))
}

fn figures(card: &Scorecard, buy_and_hold: Option<Scorecard>) -> Markup {
    html! { dl.figures {
        div { dt { "Sortino" } dd #sortino { (sortino(card.sortino)) } }
        div { dt { "Return" } dd { (gain(card.total_return)) } }
        @if let Some(other) = buy_and_hold {
            div { dt { "Buy and hold" } dd { (gain(other.total_return)) } }
        }
        div { dt { "Max drawdown" } dd { (percent(card.max_drawdown)) } }
        div { dt { "Win rate" } dd { (percent(card.win_rate)) } }
        div { dt { "Trades" } dd { (card.trades) } }
        div { dt { "Equity" } dd { (amount(card.final_equity)) } }
    } }
}

fn charts(decisions: &[Decision], run: &Run) -> Markup {
    let ticks = run.scenario().ticks().len();
    let [mut price, mut news, mut buys, mut sells, mut equity] = [
        ("price", Style::Line),
        ("news", Style::Dot),
        ("buy", Style::Up),
        ("sell", Style::Down),
        ("equity", Style::Line),
    ]
    .map(|(name, style)| Series::new(name, style, ticks));
    for Decision { observation: seen, execution, equity: after, .. } in decisions {
        price.push(seen.tick_id, seen.price);
        equity.push(seen.tick_id, *after);
        if !seen.news.is_empty() {
            news.push(seen.tick_id, seen.price);
        }
        if let Execution::Filled(fill) = execution {
            let trades = if fill.side == Side::Buy { &mut buys } else { &mut sells };
            trades.push(seen.tick_id, seen.price);
        }
    }
    if let Some(seen) = run.observation() {
        price.push(seen.tick_id, seen.price);
        equity.push(seen.tick_id, seen.equity);
    }
    let draw = |series, label| chart::draw(&Chart { ticks, unit: "", series }, label);
    html! {
        section #price {
            h2 { "Price and trades" }
            (draw(vec![price, news, buys, sells], "The price on each tick, with the trades marked"))
        }
        section #equity { h2 { "Equity" } (draw(vec![equity], "The equity on each tick")) }
    }
}

fn log(decisions: &[Decision]) -> Markup {
    let notable = |decision: &&Decision| {
        decision.execution != Execution::Held
            || !decision.reasoning.is_empty()
            || !decision.observation.news.is_empty()
    };
    let shown: Vec<_> = decisions.iter().rev().filter(notable).take(DECISIONS).collect();
    html! { section hidden[shown.is_empty()] {
        h2 { "Decisions" }
        p.muted { "The latest ticks with an order, a reason or news." }
        div.scroll.tall #decisions tabindex="0" { table {
            thead { tr {
                th.rank { "Tick" } th.number { "Price" } th { "Order" } th { "Reasoning" }
            } }
            tbody { @for decision in &shown { tr {
                td.rank { (decision.observation.tick_id) }
                td.number.minor { (amount(decision.observation.price)) }
                td { @match &decision.execution {
                    Execution::Held => span.muted { "hold" },
                    Execution::Refused(reason) => span.news { "refused: " (reason.name()) },
                    Execution::Filled(fill) => {
                        @if fill.side == Side::Buy { span.up { "buy " } }
                        @else { span.down { "sell " } }
                        (amount(fill.qty)) " at " (amount(fill.price))
                    }
                } }
                td.text.wide {
                    @for item in &decision.observation.news {
                        div.news { "News: " (item.headline) }
                    }
                    bdi { (decision.reasoning) }
                }
            } } }
        } }
    } }
}

fn record(arena: &Arena, site: &Site, entry: &Entry, replay: &Replay) -> Result<Markup> {
    let (header, labels) = (&replay.header, &replay.header.labels);
    let completed = entry.status == Status::Completed;
    let signed = completed.then(|| arena.0.registry.attestation(entry)).transpose()?;
    let declared = [
        ("Provider", &labels.provider),
        ("Framework", &labels.framework),
        ("Agent version", &labels.agent_version),
    ];
    Ok(html! { section {
        h2 { "Record" }
        dl.record {
            dt { "Run" } dd { code { (entry.id) } }
            dt { "Scenario" } dd { (entry.scenario_id) " (" (arena.caption(entry)?.1) ")" }
            dt { "Started" } dd { (header.started_at) }
            dt { "Agent" } dd { "token " (entry.token) ", key " code { (header.signer) } }
            @for (label, value) in declared {
                @if !value.is_empty() { dt { (label) } dd { bdi { (value) } } }
            }
            @if let Some(done) = &entry.publication {
                dt { "On chain" }
                dd { "run " (done.run) " in " code { (header.domain.verifying_contract) } }
            }
            @if let Some(error) = &entry.publish_error { dt { "Not on chain" } dd { (error) } }
            @if let Some(signed) = signed {
                dt { "Trace hash" } dd { code { (signed.trace_hash) } }
                dt { "Check it" }
                dd {
                    a href=(site.trace_url(entry.id)) download="trace.jsonl" {
                        "Download the trace"
                    }
                    ", then " code { "crun verify trace.jsonl --arena " (signed.arena) }
                }
            }
        }
        @if !labels.system_prompt.is_empty() {
            details #prompt { summary { "System prompt" } pre { (labels.system_prompt) } }
        }
    } })
}
