//! `crun bench`: every chosen agent plays every chosen scenario.

mod arena_client;
mod audit;
mod entrant;
mod list;
mod mcp;
mod options;
mod play;
mod progress;
mod replies;
mod results;
mod scoring;
mod server;

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use crun_core::files::{Staged, head, outlive_file_size_limit, unwritable};
use crun_core::{Fault, Result, interrupt};
use crun_model::{PROJECT_FILE, Settings};
use crun_report::{Console, Exit};

use crate::{credentials, say};
use arena_client::ArenaClient;
use entrant::Entrant;
pub use options::Options;
use play::Play;
use progress::Meter;
use results::Finished;

pub fn execute(options: &Options) -> Result<Exit> {
    outlive_file_size_limit();
    let settings = options.settings()?;
    if options.list {
        return list::show(options, &settings).map(|()| Exit::Passed);
    }
    if options.credentials {
        return write_credentials(options, &settings).map(|()| Exit::Passed);
    }
    let scenarios = scenario_names(options, &settings)?;
    let entrants = entrant::choose(options, &settings)?;
    // A report that cannot be written must not cost a whole run first.
    let named = options.scripts.iter().chain(&scenarios).map(String::as_str);
    let named = named.chain(settings.get("LLM_PROMPT_FILE")).chain([PROJECT_FILE]);
    let inputs: Vec<&Path> = named.map(Path::new).collect();
    let reports = options.reports.iter().map(|file| stage_report(file, &inputs));
    let reports: Vec<_> = reports.collect::<Result<_>>()?;
    let arena = ArenaClient::open(options, &settings, &scenarios)?;

    let runs = play_all(&arena, &entrants, options, &settings);
    if runs.len() > 1 {
        say(&results::table(&runs));
    }
    for mut report in reports {
        writeln!(report, "{:#}", results::report(&runs))
            .map_err(|error| unwritable(report.target(), &error))?;
        report.commit()?;
    }
    if arena.serves_pages() && io::stdout().is_terminal() {
        say("\nThe live pages stay up until you press Ctrl-C.");
        while !interrupt::is_requested() {
            thread::sleep(Duration::from_millis(100));
        }
    }
    Ok(results::exit(&runs))
}

/// A slip of the shell's completion must not cost replies that were paid for, a key or an arena.
fn stage_report(file: &Path, inputs: &[&Path]) -> Result<Staged> {
    let head = head(file);
    let kinds = [("{\"crun_reply\"", "a recording"), ("0x", "a key"), ("SQLite", "a database")];
    match kinds.iter().find(|(start, _)| head.starts_with(start.as_bytes())) {
        Some((_, kind)) => {
            Err(Fault::input(format!("the report would replace {kind}")).in_file(file))
        }
        None => Staged::create_sparing(file, inputs),
    }
}

fn scenario_names(options: &Options, settings: &Settings) -> Result<Vec<String>> {
    let set = settings.get("SCENARIO").filter(|_| options.scenarios.is_empty());
    let lists = options.scenarios.iter().map(String::as_str).chain(set);
    let names = lists.flat_map(|list| {
        if Path::new(list).exists() { vec![list] } else { list.split(',').map(str::trim).collect() }
    });
    let names: Vec<String> = names.map(String::from).collect();
    if names.is_empty() {
        return Err(Fault::input("no scenario is named")
            .help("pass one, such as `-s fakeout-pump`; `crun bench --list` shows them all"));
    }
    Ok(names)
}

/// Shows each run as it ends, and returns them in the order of the options.
fn play_all(
    arena: &ArenaClient,
    entrants: &[Entrant],
    options: &Options,
    settings: &Settings,
) -> Vec<Finished> {
    let pairs = arena.scenarios.iter().flat_map(|id| entrants.iter().map(move |who| (id, who)));
    let pairs: Vec<_> = pairs.collect();
    let meters: Vec<Meter> = pairs.iter().map(|_| Meter::default()).collect();
    let play = |index: usize| {
        let ((scenario, entrant), meter) = (pairs[index], &meters[index]);
        let play = Play { arena, scenario, meter, watch: options.watch };
        let entrant = entrant.for_run(&play, options, settings);
        let (score, replies) = if interrupt::is_requested() {
            (Err(interrupt::fault()), None)
        } else {
            entrant.play(&play, options, settings)
        };
        meter.set(0, 0);
        Finished { scenario: scenario.clone(), agent: entrant.name(), score, replies }
    };
    let (next, mut runs) = (AtomicUsize::new(0), Vec::new());
    let take = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|index| *index < pairs.len());
    thread::scope(|scope| {
        let (sender, finished) = mpsc::channel();
        for sender in std::iter::repeat_n(sender, options.jobs.get().min(pairs.len())) {
            scope.spawn(move || {
                std::iter::from_fn(take).for_each(|i| _ = sender.send((i, play(i))))
            });
        }
        progress::follow(&meters, &finished, |(index, run): (usize, Finished)| {
            say(&run.card(options.data.as_deref()));
            if let Err(fault) = &run.score {
                let mut console = Console::new(false);
                console.fault(fault.clone());
                console.flush();
            }
            runs.push((index, run));
        });
    });
    runs.sort_by_key(|(index, _)| *index);
    runs.into_iter().map(|(_, run)| run).collect()
}

fn write_credentials(options: &Options, settings: &Settings) -> Result<()> {
    let token = arena_client::token(settings)?;
    arena_client::server_url(settings)?;
    let named = [("CRUCIBLE_MCP_URL", &options.mcp_url), ("NETWORK", &options.network)];
    let line =
        |(name, value): (&str, &Option<String>)| Some(format!("{name}={}\n", value.as_ref()?));
    let address = credentials::write(
        Path::new(""),
        token,
        &named.into_iter().filter_map(line).collect::<String>(),
    )?;
    say(&format!(
        "Wrote {PROJECT_FILE}, which only you can read and which git ignores.\n\
         Its key is {address}. The embedded arena takes it as it is. To delegate to it elsewhere:\n  \
         on your own server: crun serve --allow {token}:{address}\n  \
         on a chain, as the token's owner: delegateAccess({token}, {address})"
    ));
    Ok(())
}

/// Keeps the first of each.
fn distinct<T: PartialEq>(items: Vec<T>) -> Vec<T> {
    items.into_iter().fold(Vec::new(), |mut kept, item| {
        if !kept.contains(&item) {
            kept.push(item);
        }
        kept
    })
}
