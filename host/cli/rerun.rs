//! The command that runs just one scenario again.

use crun_core::result::ScenarioResult;
use crun_core::secrets::credentials;

use crate::options::{DEFAULT_BACKEND, DEFAULT_PROVER, DEFAULT_SEED, Engine, RunOptions};

/// `widened` says that a campaign may have gone past its own number of runs.
pub fn command(
    scenario: &ScenarioResult,
    engine: &Engine,
    run_options: &RunOptions,
    widened: bool,
) -> String {
    // A control character cannot be typed, so the longest piece without one stands in.
    let typable =
        scenario.name.split(char::is_control).max_by_key(|piece| piece.len()).unwrap_or_default();
    let mut words: Vec<String> = ["crun", &scenario.file, "-k", typable].map(String::from).into();
    words.extend((typable == scenario.name).then(|| "--exact".into()));

    let runs = scenario.campaign.as_ref().and_then(|campaign| match &campaign.counterexample {
        Some(found) => found.run.checked_add(1),
        None => Some(campaign.tally.runs.max(1)),
    });
    let backend = || match engine.backend.split_once("exec:") {
        Some((others, command)) => format!("{others}exec:{}", masked(command)),
        None => engine.backend.clone(),
    };
    let options = [
        ("--backend", (engine.backend != DEFAULT_BACKEND).then(backend)),
        ("--prover", (engine.prover != DEFAULT_PROVER).then(|| engine.prover.clone())),
        ("--seed", (engine.seed != DEFAULT_SEED).then(|| engine.seed.to_string())),
        ("--runs", runs.filter(|_| widened).map(|runs| runs.to_string())),
    ];
    let options = options.into_iter().filter_map(|(option, value)| Some((option, value?)));
    let limits =
        run_options.limits.iter().map(|(name, value)| ("--limit", format!("{name}={value}")));
    let services = run_options
        .services
        .iter()
        .map(|(name, command)| ("--service", format!("{name}={}", masked(command))));
    words.extend(
        options.chain(limits).chain(services).flat_map(|(option, value)| [option.into(), value]),
    );
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_else(|_| words.join(" "))
}

/// The command as it was typed, unless it holds a credential.
fn masked(command: &str) -> String {
    let words = shlex::split(command).unwrap_or_default();
    let masked = credentials::mask_command(&words);
    if masked == words {
        return command.into();
    }
    let quoted = masked.iter().map(|word| {
        if word.contains(char::is_whitespace) { format!("{word:?}") } else { word.clone() }
    });
    Vec::from_iter(quoted).join(" ")
}
