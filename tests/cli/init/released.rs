//! Projects that crun 0.2.0 made and blessed still pass `--check`. Never bless them again.

use std::fs;
use std::path::Path;

use crate::project::{BACKENDS, Project, REPOSITORY};

const LOCKSTEP: &str = "double,stellar,solana";

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy(&entry.path(), &target);
        } else {
            fs::copy(entry.path(), target).unwrap();
        }
    }
}

/// Checks the project against each of its golden files, and then against an edit of its pack
/// that changes a step and breaks no expectation.
fn still_passes(domain: &str, pack: &str, scenarios: usize, (from, to): (&str, &str)) {
    let stored = Path::new(REPOSITORY).join("tests/stored/projects-0.2.0").join(domain);
    let mut backends = BACKENDS.to_vec();
    if cfg!(all(feature = "stellar", feature = "solana")) {
        backends.push(LOCKSTEP);
    }
    for backend in backends {
        let project = Project::new();
        copy(&stored, &project.path(""));
        // The token pack's other scenarios meet known differences between the engines.
        let (filter, scenarios) = if (domain, backend) == ("tokens", LOCKSTEP) {
            ("-k hides", 1)
        } else {
            ("", scenarios)
        };
        let check = format!("--check --forbid-skips --backend {backend} {filter}");
        project.crun("lint").exits(0);
        project.crun(&check).exits(0).says(&format!("{scenarios} passed, 0 failed"));
        let golden = format!("packs/transcripts/{pack}.{backend}.fixture.jsonl");
        assert_eq!(project.read(&golden), fs::read_to_string(stored.join(&golden)).unwrap());

        project.edit(&format!("packs/{pack}.rhai"), from, to);
        project.crun(&check).exits(1).says("differs at step");
    }
}

#[test]
fn the_token_project_passes() {
    still_passes("tokens", "tokens", 3, ("bob", "carol"));
}

#[cfg(feature = "signing")]
#[test]
fn the_signing_project_passes() {
    still_passes("signing", "signing", 2, ("over_limit", "too_much"));
}

#[cfg(feature = "market")]
#[test]
fn the_market_project_passes() {
    still_passes("market", "market", 2, ("0.5 * tick.cash", "0.4 * tick.cash"));
}

#[test]
#[ignore = "needs Python"]
fn the_service_project_passes() {
    still_passes("service", "vault", 1, ("alice", "carol"));
}
