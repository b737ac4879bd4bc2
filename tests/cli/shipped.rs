//! The packs, golden transcripts and documents in this repository.

use std::fs;
use std::path::Path;

use crate::project::{BACKENDS, NEUTRAL, Project, REPOSITORY, Run, crun_in, paths, token_packs};

fn crun(arguments: &[&str]) -> Run {
    crun_in(Path::new(REPOSITORY), arguments)
}

#[test]
fn the_token_packs_match_their_golden_transcripts() {
    for backend in BACKENDS {
        Project::new().crun(&format!("{} --check --backend {backend}", token_packs())).exits(0);
    }
}

#[test]
fn the_neutral_packs_skip_nothing_and_pass_under_other_seeds() {
    for backend in BACKENDS {
        for seed in [1, u64::MAX] {
            let options = format!("--forbid-skips --backend {backend} --seed {seed}");
            Project::new().crun(&(paths(&NEUTRAL) + &options)).exits(0);
        }
    }
    Project::new().crun(&(token_packs() + "--forbid-skips")).exits(0);
}

#[test]
fn the_token_packs_pass_in_lockstep() {
    let all = BACKENDS.join(",");
    Project::new().crun(&format!("{} --backend {all}", token_packs())).exits(0);
    #[cfg(all(feature = "solana", feature = "stellar"))]
    Project::new().crun(&(paths(&["divergence"]) + "--backend solana,stellar")).exits(0);
}

#[test]
fn transcripts_do_not_depend_on_threads_or_the_folder() {
    for backend in BACKENDS {
        let transcript = |threads| {
            Project::new()
                .transcript(&format!("{} --backend {backend} -j {threads}", token_packs()))
        };
        assert_eq!(transcript(1), transcript(8));
    }
}

#[test]
fn the_threat_model_names_only_tags_that_have_scenarios() {
    let model = fs::read_to_string(Path::new(REPOSITORY).join("docs/threat-model.md")).unwrap();
    let tags: Vec<&str> =
        model.split("`--tag ").skip(1).map(|rest| rest.split('`').next().unwrap()).collect();
    assert!(tags.len() >= 10);
    for tag in tags {
        crun(&["list", "--tag", tag]).exits(0);
    }
}
