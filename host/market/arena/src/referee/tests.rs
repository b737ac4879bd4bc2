use std::path::Path;
use std::sync::Arc;

use crun_core::Result;
use crun_market::{Kind, Order, Rules, built_in};
use crun_protocol::{Key, Labels, Signer, tool};
use serde_json::json;
use tempfile::TempDir;

use super::*;
use crate::arena::Authority;
use crate::web::Site;

const SCENARIO: &str = "fakeout-pump";

struct Game {
    folder: TempDir,
    arena: Arena,
    key: Key,
}

fn open(folder: &Path, key: &Key) -> Result<Arena> {
    let scenarios = vec![Arc::new(built_in(SCENARIO)?)];
    Arena::embedded(folder, Rules::STANDARD, scenarios, U256::ONE, key.address())
}

impl Game {
    fn served() -> Self {
        let Self { folder, key, arena } = Self::new();
        let scenarios = vec![arena.0.scenarios[SCENARIO].1.clone()];
        let authority = Authority::Listed([(U256::ONE, key.address())].into());
        let site = Site::served("http://localhost");
        let arena =
            Arena::open(folder.path(), Rules::STANDARD, scenarios, authority, site).unwrap();
        Self { folder, arena, key }
    }

    fn new() -> Self {
        let (folder, key) = (TempDir::new().unwrap(), Key::generate().unwrap());
        Self { arena: open(folder.path(), &key).unwrap(), folder, key }
    }

    fn signer(&self) -> Signer<'_> {
        Signer { key: &self.key, domain: self.arena.domain() }
    }

    fn start_args(&self) -> StartArgs {
        self.signer().start(SCENARIO, U256::ONE, Labels::default())
    }

    fn start(&self) -> B256 {
        self.arena.start_run(&self.start_args()).unwrap().run_id
    }

    fn buy(&self, run: B256, tick: u32) -> TickArgs {
        self.signer().tick(run, tick, Order::new(Kind::Buy, 0.01).unwrap(), "").unwrap()
    }

    fn finish(&self, run: B256) {
        (0..150).for_each(|tick| drop(self.arena.next_tick(&self.buy(run, tick)).unwrap()));
    }

    fn sql(&self, statement: &str) {
        let file = self.folder.path().join("registry.sqlite");
        rusqlite::Connection::open(file).unwrap().execute_batch(statement).unwrap();
    }
}

#[track_caller]
fn refused<T: std::fmt::Debug>(answer: Answer<T>, expected: &str) {
    let said = answer.unwrap_err().to_string();
    assert!(said.contains(expected), "{said}");
}

#[test]
fn two_arenas_on_one_folder_share_a_run_and_leave_a_trace_that_verifies() {
    let game = Game::new();
    let (run, other) = (game.start(), open(game.folder.path(), &game.key).unwrap());
    let mut last = Ticked::default();
    for tick in 0..150 {
        let arena = if tick % 7 < 3 { &game.arena } else { &other };
        assert_eq!(arena.resume(run).unwrap().observation.tick_id, tick as usize);
        last = arena.next_tick(&game.buy(run, tick)).unwrap();
    }
    let verified = crun_trace::verify_file(&other.trace_file(run)).unwrap();
    assert_eq!(Some(verified.scorecard), last.details);
    assert_eq!(Some(verified.attestation.trace_hash), last.trace_hash);
    assert_eq!(last.published, Some(false));
    for link in [last.leaderboard_url, last.run_url] {
        let file = reqwest::Url::parse(&link.unwrap()).unwrap().to_file_path().unwrap();
        assert!(std::fs::read_to_string(file).unwrap().contains(&run.to_string()));
    }
    refused(other.next_tick(&game.buy(run, 150)), "RUN_CLOSED: the run is completed");
}

#[test]
fn a_run_whose_page_cannot_be_drawn_stops_no_later_run() {
    let game = Game::new();
    game.finish(game.start());
    game.sql("UPDATE steps SET line = 'damaged' WHERE tick = 9");
    std::fs::remove_dir_all(game.folder.path().join("runs")).unwrap();
    let later = game.start();
    game.finish(later);
    crun_trace::verify_file(&game.arena.trace_file(later)).unwrap();

    let listed = game.arena.call(tool::GET_MY_RUNS, json!({ "tokenId": "1" })).unwrap();
    assert_eq!(listed.matches(r#""rules":"standard""#).count(), 2, "{listed}");
}

#[test]
fn arenas_that_open_a_new_folder_together_share_one_key() {
    let key = Key::generate().unwrap();
    for _ in 0..5 {
        let folder = TempDir::new().unwrap();
        let addresses = std::thread::scope(|scope| {
            let opening = [(); 6].map(|()| scope.spawn(|| open(folder.path(), &key).unwrap()));
            opening.map(|arena| arena.join().unwrap().address())
        });
        assert_eq!(addresses, [addresses[0]; 6]);
    }
}

#[test]
fn a_watched_arena_serves_the_live_page_and_no_tool() {
    let game = Game::new();
    let (run, pages) = (game.start(), game.arena.watch().unwrap());
    game.arena.next_tick(&game.buy(run, 0)).unwrap();
    let live = reqwest::Url::parse(&pages.live_url(run)).unwrap();
    let client = crun_http::blocking_client(&live, std::time::Duration::from_secs(30)).unwrap();
    assert!(client.get(live.clone()).send().unwrap().text().unwrap().contains("1 of 150 ticks"));
    assert_eq!(client.post(live.join("/v1").unwrap()).send().unwrap().status(), 404);
}

#[test]
fn of_calls_that_race_for_a_tick_one_wins() {
    for game in [Game::new(), Game::served()] {
        let runs = [game.start(), game.start()];
        for tick in 0..20 {
            let (game, actions) = (&game, runs.map(|run| game.buy(run, tick)));
            let wins = std::thread::scope(|scope| {
                let call = |action| scope.spawn(move || game.arena.next_tick(action).is_ok());
                let calls = actions.each_ref().map(|action| [action; 3].map(call));
                calls.map(|calls| calls.map(|call| u32::from(call.join().unwrap())))
            });
            assert_eq!(wins.map(|wins| wins.iter().sum::<u32>()), [1, 1]);
        }
    }
}

#[test]
fn an_arena_learns_that_another_moved_its_run_on_or_closed_it() {
    let game = Game::new();
    let (run, other) = (game.start(), open(game.folder.path(), &game.key).unwrap());
    game.arena.next_tick(&game.buy(run, 0)).unwrap();
    other.next_tick(&game.buy(run, 1)).unwrap();
    let late = game.arena.next_tick(&game.buy(run, 1)).unwrap_err();
    assert_eq!((late.name, late.observation.unwrap().tick_id), (Some("BAD_NONCE"), 2));

    game.arena.next_tick(&game.buy(run, 2)).unwrap();
    other.abort_run(&game.signer().abort(run, 3, "")).unwrap();
    refused(game.arena.next_tick(&game.buy(run, 3)), "RUN_CLOSED: the run is aborted");
}

#[test]
fn tick_lines_too_long_for_a_client_are_left_out_of_the_last_reply() {
    let game = Game::served();
    for lines in [Some(150), None] {
        let run = game.start();
        let play = |tick| game.arena.next_tick(&game.buy(run, tick)).unwrap();
        (0..149).for_each(|tick| drop(play(tick)));
        if lines.is_none() {
            game.sql("UPDATE steps SET line = line || hex(zeroblob(15000))");
        }
        assert_eq!(play(149).trace_jsonl.map(|text| text.lines().count()), lines);
    }
}

#[test]
fn the_leaderboard_reads_no_scenario_twice() {
    let game = Game::new();
    game.finish(game.start());
    game.sql("UPDATE scenarios SET line = 'unread'");
    let other =
        Arena::embedded(game.folder.path(), Rules::STANDARD, vec![], U256::ONE, Address::ZERO);
    let page = crate::pages::leaderboard(&other.unwrap(), &Site::served("")).unwrap();
    assert!(page.contains("Fakeout pump") && page.contains("built in, synthetic"));
}

#[test]
fn replayed_starts_give_way_and_played_runs_are_limited() {
    let game = Game::new();
    let replayed: Vec<_> = (0..OPEN_RUNS_PER_TOKEN).map(|_| game.start()).collect();
    let played = (0..OPEN_RUNS_PER_TOKEN).map(|_| {
        let run = game.start();
        game.arena.next_tick(&game.buy(run, 0)).unwrap();
        run
    });
    let played: Vec<_> = played.collect();
    refused(game.arena.resume(replayed[0]), "Unknown runId");
    refused(game.arena.start_run(&game.start_args()), "TOO_MANY_RUNS");

    game.sql("UPDATE runs SET touched = 0 WHERE number = (SELECT max(number) FROM runs)");
    game.start();
    refused(game.arena.resume(*played.last().unwrap()), "the run is aborted");
    game.arena.resume(played[0]).unwrap();
}

#[test]
fn a_full_arena_takes_no_other_tokens_place() {
    let game = Game::new();
    game.start();
    game.sql(
        "WITH RECURSIVE other(n) AS (SELECT 2 UNION SELECT n + 1 FROM other WHERE n < 1024)
         INSERT INTO runs (id, token, status, ticks, touched, scenario, scenario_id, rules, model,
            framework, header)
         SELECT randomblob(32), n, status, 0, touched, scenario, scenario_id, rules, '', '', header
         FROM runs, other",
    );
    refused(game.arena.start_run(&game.start_args()), "TOO_MANY_RUNS");
}

#[test]
fn bad_arguments_are_named() {
    let game = Game::new();
    let (start, tick) = (json!(game.start_args()), json!(game.buy(game.start(), 0)));
    let cases = [
        (&start, "model", json!("m".repeat(257)), "`model` is longer than the limit of 256"),
        (&start, "systemPrompt", json!("p".repeat(65537)), "`systemPrompt` is longer"),
        (&start, "network", json!("mainnet"), "`mainnet` is not active"),
        (&start, "tokenId", json!("0x1"), "tokenId: expected a whole number"),
        (&tick, "reasoning", json!("r".repeat(4097)), "`reasoning` is longer"),
        (&tick, "qty", json!(format!("1{:036}", 1)), "`qty` is above the limit"),
        (&tick, "qty", json!("-1"), "qty: expected a whole number"),
        (&tick, "qty", json!("0.5"), "qty: expected a whole number"),
        (&tick, "kind", json!("limit_buy"), "kind: unknown variant `limit_buy`"),
        (&tick, "signature", json!("0x12"), "bad argument: signature"),
        (&tick, "tickId", json!(-1), "bad argument: tickId"),
    ];
    for (sound, field, value, expected) in cases {
        let name = if *sound == start { tool::START_RUN } else { tool::NEXT_TICK };
        let mut arguments = sound.clone();
        arguments[field] = value;
        refused(game.arena.call(name, arguments), expected);
    }
    game.arena.call(tool::NEXT_TICK, tick).unwrap();
}

#[test]
fn a_newer_or_foreign_database_is_refused() {
    let game = Game::new();
    let fault = || open(game.folder.path(), &game.key).err().unwrap().message.clone();
    game.sql("PRAGMA user_version = 2");
    assert_eq!(fault(), "the registry has format version 2");
    game.sql("PRAGMA application_id = 0");
    assert_eq!(fault(), "the file is another program's database");
}
