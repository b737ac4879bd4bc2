//! Every script in the README and the manual is run by some test.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::project::REPOSITORY;

pub const NEEDS_MAUDE: &str = "needs-maude";

#[derive(Debug, PartialEq)]
pub struct Example {
    /// The page and the line.
    pub place: String,
    /// What follows `rhai` on the fence.
    pub label: String,
    pub script: String,
}

pub fn examples() -> Vec<Example> {
    let root = Path::new(REPOSITORY);
    let pages = WalkDir::new(root.join("docs")).into_iter().map(|entry| entry.unwrap().into_path());
    let pages = pages.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    let read = |path: PathBuf| {
        examples_in(&path.display().to_string(), &fs::read_to_string(&path).unwrap()).unwrap()
    };
    pages.chain([root.join("README.md")]).flat_map(read).collect()
}

/// An error names a block that looks like a script, and is not marked as one.
fn examples_in(page: &str, text: &str) -> Result<Vec<Example>, String> {
    let (mut lines, mut examples) = ((1..).zip(text.lines()), Vec::new());
    while let Some((number, line)) = lines.next() {
        let line = line.trim_start_matches([' ', '>']);
        if !line.starts_with("```") && !line.starts_with("~~~") {
            continue;
        }
        let info = line.trim_start_matches(['`', '~']);
        let fence = &line[..line.len() - info.len()];
        let inside = lines.by_ref().map(|(_, line)| line).take_while(|line| !line.ends_with(fence));
        let script = String::from_iter(inside.map(|line| format!("{line}\n")));
        let (language, label) = info.trim().split_once(' ').unwrap_or((info.trim(), ""));
        let place = format!("{page}:{number}");
        let begins = |start: &&str| script.lines().any(|line| line.starts_with(start));
        if language == "rhai" {
            examples.push(Example { place, label: label.into(), script });
        } else if ["scenario(", "fuzz(", "import \"std/", "fn decide("].iter().any(begins) {
            return Err(place);
        }
    }
    Ok(examples)
}

#[cfg(feature = "market")]
#[test]
fn every_script_in_the_documents_passes() {
    let (examples, walk) = (examples(), include_str!("walk.rs"));
    assert!(examples.len() >= 10);
    for Example { place, label, script } in &examples {
        if label.is_empty() {
            let run = crate::project::Project::of(script).crun("p.rhai --forbid-skips");
            assert_eq!(run.code, 0, "{place}: {}", run.text);
        } else if label != NEEDS_MAUDE {
            let is_walked = place.contains("tutorial.md:")
                && walk.contains(&format!("block(\"{label}\")"))
                && examples.iter().filter(|other| other.label == *label).count() == 1;
            assert!(is_walked, "{place}: no test runs a block labelled `{label}`");
        }
    }
}

#[test]
fn a_script_is_found_under_any_fence_and_refused_under_another_language() {
    let page = "- a\n  ```rhai\n  1\n  ```\n~~~~ rhai x\n2\n~~~~\n```sh\ncrun\n```\n";
    let found = examples_in("p", page).unwrap().into_iter().map(|it| (it.label, it.script));
    assert_eq!(Vec::from_iter(found), [("".into(), "  1\n".into()), ("x".into(), "2\n".into())]);
    assert_eq!(examples_in("p", "\n```rust\nscenario(\"s\", || 1);\n```"), Err("p:2".into()));
}
