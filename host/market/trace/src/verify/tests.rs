use alloy_primitives::{B256, I256, U256};
use crun_market::{Kind, Order, Rules, built_in};
use crun_protocol::{Domain, Key, Labels, Signer};

use super::*;
use crate::{millionths, sha256};

/// The parts of an honest run, for a dishonest arena to change and sign.
struct Draft {
    header: Header,
    scenario: Scenario,
    steps: Vec<Step>,
    scorecard: Scorecard,
}

fn join(lines: &[String]) -> String {
    lines.join("\n") + "\n"
}

fn verify(name: &str, text: &str) -> Result<Verified> {
    super::verify(Path::new(name), text.as_bytes())
}

fn key(number: u8) -> Key {
    Key::parse(&format!("{number:064}")).unwrap()
}

impl Draft {
    fn new() -> Self {
        Self::of(3)
    }

    fn of(ticks: u32) -> Self {
        let full = built_in("fakeout-pump").unwrap();
        let ticks_of = |tick| full.ticks()[(tick as usize).min(149)];
        let (count, ticks) = (ticks, (0..ticks).map(ticks_of).collect());
        let scenario = Scenario::new(full.manifest().clone(), full.start(), ticks, vec![]).unwrap();
        let (domain, id) = (Domain::new(1, Address::ZERO), B256::repeat_byte(7));
        let signer = Signer { key: &key(1), domain: &domain };
        let start = signer.start(scenario.id(), U256::ONE, Labels::default());
        let mut run = Run::new(Arc::new(scenario.clone()), Rules::STANDARD);
        let steps = (0..count).zip([Kind::Buy, Kind::Noop, Kind::Sell].into_iter().cycle()).map(
            |(tick, kind)| {
                let (observation, order) =
                    (run.observation().unwrap(), Order::new(kind, 1.0).unwrap());
                run.apply(order).unwrap();
                Step::new(observation, signer.tick(id, tick, order, "why").unwrap())
            },
        );
        let steps = steps.collect();
        let header = Header::new(&start, id, Rules::STANDARD, domain.clone(), "now".into());
        Self { header, scenario, steps, scorecard: run.scorecard() }
    }

    fn text(&self) -> String {
        let head = [json::to_string(&self.header), ScenarioLine::text(&self.scenario)];
        let body = join(&head) + &join(&self.steps.iter().map(json::to_string).collect::<Vec<_>>());
        let signed =
            Attestation::sign(&key(2), &self.header, sha256(&body), self.scorecard.published());
        format!("{body}{}\n", json::to_string(&signed))
    }

    fn change_tick(&mut self, agent_signs: bool, change: fn(&mut TickArgs)) {
        let mut tick = self.steps[1].arguments();
        change(&mut tick);
        if agent_signs {
            let signer = Signer { key: &key(1), domain: &self.header.domain };
            tick.signature = signer.sign(&tick.message());
        }
        self.steps[1] = Step::new(self.steps[1].observation.clone(), tick);
    }
}

#[test]
fn every_changed_byte_and_every_truncation_fails() {
    let text = Draft::new().text();
    assert_eq!(verify("t", &text).unwrap().attestation.arena, key(2).address());
    for at in 0..text.len() {
        let mut bytes = text.clone().into_bytes();
        // A letter changes its case, which leaves a hex number the same.
        bytes[at] ^= if bytes[at].is_ascii_alphabetic() { 0x20 } else { 0x01 };
        assert!(verify("t", str::from_utf8(&bytes).unwrap()).is_err(), "byte {at} changed");
        assert!(verify("t", &text[..at]).is_err(), "cut at byte {at}");
    }
    for changed in [format!("{text}\n"), format!("\u{feff}{text}"), text.replace('\n', "\r\n")] {
        assert!(verify("t", &changed).is_err());
    }
}

#[test]
fn every_removed_repeated_or_swapped_line_fails() {
    let lines: Vec<String> = Draft::new().text().lines().map(String::from).collect();
    let changes: [fn(&mut Vec<String>, usize); 3] = [
        |lines, at| drop(lines.remove(at)),
        |lines, at| lines.insert(at, lines[at].clone()),
        |lines, at| lines.swap(at, (at + 1) % 6),
    ];
    for (at, change) in (0..lines.len()).flat_map(|at| changes.map(|change| (at, change))) {
        let mut changed = lines.clone();
        change(&mut changed, at);
        assert!(verify("t", &join(&changed)).is_err(), "line {at}");
    }
}

#[test]
fn the_arenas_own_signature_covers_no_lie() {
    type Lie = fn(&mut Draft);
    let lies: [(Lie, &str); 10] = [
        (|draft| draft.scorecard.total_return += 0.1, "t:6: the score is not"),
        (|draft| draft.steps[1].observation.cash += 1.0, "t:4: the observation is not"),
        (|draft| draft.header.rules = Rules::CRUCIBLE, "t:4: the observation is not"),
        (|draft| draft.header.token_id += U256::ONE, "t:1: the signature that started"),
        (|draft| draft.scenario = built_in("choppy-range").unwrap(), "t:2: this is not the"),
        (|draft| draft.steps.swap(0, 1), "t:3: tick 0 is missing"),
        (|draft| draft.steps.truncate(2), "t:5: expected tick 2"),
        (|draft| draft.change_tick(false, |tick| tick.kind = Kind::Buy), "t:4: the action is not"),
        (|draft| draft.change_tick(true, |tick| tick.nonce += U256::ONE), "t:4: the nonce"),
        (|draft| draft.change_tick(true, |tick| tick.run_id = B256::ZERO), "to another run"),
    ];
    for (lie, expected) in lies {
        let mut draft = Draft::new();
        lie(&mut draft);
        let said = verify("t", &draft.text()).unwrap_err().to_string();
        assert!(said.contains(expected), "{said}");
    }
}

#[test]
fn a_forged_action_is_found_in_any_share_of_any_batch() {
    let (count, mut draft) = (BATCH + 100, Draft::of(BATCH as u32 + 100));
    verify("t", &draft.text()).unwrap();
    // Each earlier forgery hides the later ones.
    for at in [count - 1, BATCH, BATCH - 1, BATCH / 2, 0] {
        let forged = TickArgs { reasoning: "unsigned".into(), ..draft.steps[at].arguments() };
        draft.steps[at] = Step::new(draft.steps[at].observation.clone(), forged);
        let said = verify("t", &draft.text()).unwrap_err().to_string();
        assert!(said.contains(&format!("t:{}: the action is not", at + 3)), "{said}");
    }
}

#[test]
fn an_endless_first_line_is_refused() {
    let endless = BufReader::new(std::io::repeat(b' '));
    assert!(super::verify(Path::new("t"), endless).unwrap_err().message.contains("limit of 1 MiB"));
}

#[test]
fn halves_round_upward_on_chain() {
    let rounded = [0.000_002_5, -0.000_002_5, 13.193_215_448].map(millionths);
    assert_eq!(rounded, [3, -2, 13_193_215].map(I256::unchecked_from::<i64>));
}
