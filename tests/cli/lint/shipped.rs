//! The scripts in this repository lint clean, and do not once they are damaged.

use std::fs;
use std::ops::Range;
use std::path::Path;

use crun_core::seed::Seed;

use crate::documents::examples;
use crate::project::{Project, REPOSITORY, crun_in};

const MUTANTS_OF_A_KIND: usize = 100;

#[test]
fn every_shipped_script_and_example_is_clean() {
    let allowance = Path::new(REPOSITORY).join("scripts/examples/allowance");
    let scripts = walkdir::WalkDir::new(format!("{REPOSITORY}/scripts")).into_iter().flatten();
    let scripts = scripts.map(|entry| entry.into_path()).filter(|path| {
        // That example has a domain of its own, and its own test.
        path.extension().is_some_and(|it| it == "rhai") && !path.starts_with(&allowance)
    });
    let scripts = Vec::from_iter(scripts.map(|path| path.display().to_string()));
    let mut arguments = vec!["lint", "packs", "stdlib", "host"];
    arguments.extend(scripts.iter().map(String::as_str));
    crun_in(Path::new(REPOSITORY), &arguments).exits(0);

    let project = Project::new();
    for (index, example) in examples().iter().enumerate() {
        project.write(&format!("packs/{index}.rhai"), &example.script);
    }
    project.crun("lint").exits(0);
}

/// The source with its comments and strings blanked out.
fn code_of(source: &str) -> String {
    let mut closer = None;
    let blank = |(at, c): (usize, char)| {
        match closer {
            Some(end) if c == end && !source[..at].ends_with('\\') => closer = None,
            Some(_) => return "~".repeat(c.len_utf8()),
            None if c == '"' || c == '`' => closer = Some(c),
            None if source[at..].starts_with("//") => closer = Some('\n'),
            None => {}
        }
        c.into()
    };
    source.char_indices().map(blank).collect()
}

/// Each name, with the code before and after it.
fn names(code: &str) -> impl Iterator<Item = (Range<usize>, &str, &str)> {
    let words = code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    words.filter(|word| word.starts_with(char::is_alphabetic)).map(move |word| {
        let start = word.as_ptr().addr() - code.as_ptr().addr();
        (start..start + word.len(), &code[..start], &code[start + word.len()..])
    })
}

type Edit = (Range<usize>, &'static str);

fn misspelt_calls(code: &str) -> Vec<Edit> {
    let calls =
        names(code).filter(|(_, before, after)| after.starts_with('(') && !before.ends_with("fn "));
    calls.map(|(name, ..)| (name.end..name.end, "q")).collect()
}

/// The first of several, if it is a string or a name.
fn dropped_arguments(code: &str) -> Vec<Edit> {
    // These have a form without it.
    let flexible = ["assert", "rejected", "on_site", "prepare", "call", "curry"];
    let first = |(name, before, after): (Range<usize>, &str, &str)| {
        let (argument, _) = after.strip_prefix('(')?.split_once(',')?;
        let is_simple = argument.chars().all(|c| c.is_ascii_alphanumeric() || "_\"~".contains(c));
        let is_call = !before.ends_with("fn ") && !flexible.contains(&&code[name.clone()]);
        // So may a call that ends with options, which then stand in for the argument before them.
        let line = after.lines().next()?;
        let is_call = is_call && !line.contains("#{") && !line.contains("options");
        (is_simple && is_call).then(|| (name.end + 1..name.end + argument.len() + 2, ""))
    };
    names(code).filter_map(first).collect()
}

/// At one of their uses, as an object or as an argument.
fn renamed_variables(code: &str) -> Vec<Edit> {
    let uses = names(code).filter(|(_, before, after)| {
        let is_object = after.starts_with('.') && !before.ends_with('.');
        is_object
            || before.ends_with('(') && after.starts_with([',', ')']) && !before.ends_with("for (")
    });
    let is_declaration =
        |before: &str| before.lines().last().is_some_and(|line| line.starts_with("fn "));
    uses.filter(|(_, before, _)| !is_declaration(before))
        .map(|(name, ..)| (name.end..name.end, "q"))
        .collect()
}

#[test]
fn seeded_damage_to_the_packs_is_found_on_its_line() {
    let packs = fs::read_dir(format!("{REPOSITORY}/packs")).unwrap().map(|it| it.unwrap().path());
    let mut packs = Vec::from_iter(packs.filter(|path| path.is_file()));
    packs.sort();
    let sources = Vec::from_iter(packs.iter().map(|path| fs::read_to_string(path).unwrap()));

    let (project, mut rng, mut mutants) = (Project::new(), Seed::default().rng(), Vec::new());
    for edits in [misspelt_calls, dropped_arguments, renamed_variables] {
        let mut all = Vec::new();
        for source in &sources {
            all.extend(edits(&code_of(source)).into_iter().map(|edit| (source, edit)));
        }
        for _ in 0..MUTANTS_OF_A_KIND {
            let (source, (range, text)) = all.swap_remove(rng.index(all.len()));
            let (line, mut mutant) = (source[..range.start].split('\n').count(), source.clone());
            mutant.replace_range(range, text);
            let file = format!("packs/{}.rhai", mutants.len());
            mutants.push((
                format!("{file}:{line}:"),
                mutant.lines().nth(line - 1).unwrap().to_owned(),
            ));
            project.write(&file, mutant);
        }
    }
    let run = project.crun("lint");
    mutants.retain(|(place, _)| !run.text.contains(place));
    assert!(mutants.is_empty(), "not found: {mutants:#?}");
    run.exits(2).says(&format!("{} problems", 3 * MUTANTS_OF_A_KIND));
}
