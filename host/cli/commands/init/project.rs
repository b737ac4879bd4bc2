//! The files of a new project, and the run that makes its golden transcript.

use std::path::{self, Path, PathBuf};

use crun_core::files::identity;
use crun_core::{Fault, Result};
use crun_report::Console;

use super::scaffold::Scaffold;
use crate::Crun;
use crate::commands::{definitions, this_program};
use crate::options::{DEFAULT_BACKEND, DEFAULT_PROVER};
use crate::services::SETTINGS_FILE;

const WORKFLOW: &str = ".github/workflows/crun.yml";
const VAULT_COMMAND: &str = "python3 vault.py";

const SETTINGS: &str = "\
# Marks the project's root: a pack reads no file above this folder.

# The program behind each `service(\"NAME\")`. It runs in this folder.
[services]
";

const ATTRIBUTES: &str = "\
# What crun writes has the same bytes on every system.
**/transcripts/*.jsonl text eol=lf
**/regressions/*.json text eol=lf
";

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Domain {
    /// A confidential token
    #[default]
    Tokens,
    /// Threshold signing
    Signing,
    /// A trading agent
    Market,
    /// A program of your own; the example takes Python
    Service,
}

struct Starter {
    name: &'static str,
    pack: &'static str,
    /// The Cargo feature that it takes, and whether this crun has that.
    feature: (&'static str, bool),
}

impl Domain {
    fn starter(self) -> Starter {
        let (name, pack, feature) = match self {
            Self::Tokens => ("tokens", include_str!("templates/tokens.rhai"), ("", true)),
            Self::Service => ("vault", include_str!("templates/vault.rhai"), ("", true)),
            Self::Signing => {
                let feature = ("signing", cfg!(feature = "signing"));
                ("signing", include_str!("templates/signing.rhai"), feature)
            }
            Self::Market => {
                let feature = ("market", cfg!(feature = "market"));
                ("market", include_str!("templates/market.rhai"), feature)
            }
        };
        Starter { name, pack, feature }
    }
}

pub fn write(crun: Crun, folder: &Path, domain: Domain) -> Result<()> {
    let Starter { name, pack: source, feature: (feature, is_built_in) } = domain.starter();
    if !is_built_in {
        return Err(Fault::input(format!("this crun was built without the `{feature}` feature")));
    }
    let pack = format!("packs/{name}.rhai");
    let golden = format!("packs/transcripts/{name}.{DEFAULT_BACKEND}.{DEFAULT_PROVER}.jsonl");
    let (mut scaffold, mut console) = (Scaffold::new(folder), Console::new(false));
    let mut advice = Vec::new();

    scaffold.require(&pack, source)?;
    scaffold.reserve(&golden)?;
    let vault = format!("vault = \"{VAULT_COMMAND}\"");
    if domain == Domain::Service {
        scaffold
            .require("vault.py", include_str!("../../../../scripts/examples/vault/vault.py"))?;
        if !scaffold.offer(SETTINGS_FILE, &format!("{SETTINGS}{vault}\n")) {
            advice.push(format!("Add `{vault}` under `[services]` in {SETTINGS_FILE}."));
        }
    } else {
        scaffold.offer(SETTINGS_FILE, &format!("{SETTINGS}# {vault}\n"));
    }
    scaffold.offer("packs/.gitattributes", ATTRIBUTES);
    for (name, text) in definitions::files(crun)? {
        scaffold.offer(&format!("packs/{name}"), &text);
    }
    let within = path_in_repository(folder);
    if scaffold.offer(WORKFLOW, &workflow(feature, within.as_deref())) {
        advice.push(format!("For CI, set CRUN_GIT_URL and CRUN_COMMIT in {WORKFLOW}."));
        advice.extend(within.map(|_| {
            "Move that file to the same path in the repository's root, where GitHub looks.".into()
        }));
    } else if !feature.is_empty() {
        advice.push(format!("For CI, CRUN_FEATURES in {WORKFLOW} must list `{feature}`."));
    }
    scaffold.write(&mut console)?;
    bless(folder, &pack)?;
    scaffold.announce(&golden, &mut console);

    let commands = "crun            # run the packs; --watch runs them again on each save\n\
                    crun lint       # find mistakes without running them\n\
                    crun --check    # compare with the golden transcripts, as CI does\n\
                    crun --bless    # accept a change of behaviour";
    scaffold.suggest("Next:", commands, &mut console);
    console.line("");
    advice.iter().for_each(|line| console.line(line));
    console.flush();
    Ok(())
}

fn workflow(feature: &str, within: Option<&Path>) -> String {
    let folder =
        within.map_or(".".into(), |path| path.to_string_lossy().replace(path::MAIN_SEPARATOR, "/"));
    // A JSON string is a YAML one.
    include_str!("templates/workflow.yml")
        .replace("FEATURES_OF_DOMAIN", feature)
        .replace("FOLDER_OF_PROJECT", &serde_json::Value::from(folder).to_string())
}

/// `None` unless `folder` is below the root of a git repository.
fn path_in_repository(folder: &Path) -> Option<PathBuf> {
    let folder = path::absolute(identity(folder)).ok()?;
    let root = folder.ancestors().find(|above| above.join(".git").exists())?;
    folder.strip_prefix(root).ok().filter(|_| root != folder).map(Path::to_owned)
}

/// By another process, because a run takes its paths from the folder that it is in.
fn bless(folder: &Path, pack: &str) -> Result<()> {
    let service = format!("vault={VAULT_COMMAND}");
    let mut run = this_program()?;
    run.args([pack, "--bless", "--quiet", "--color=never", "--service", &service]);
    let run = run.current_dir(folder).env_remove("GITHUB_ACTIONS").output();
    let run = run.map_err(|error| Fault::harness(format!("cannot run the new pack: {error}")))?;
    if run.status.success() {
        return Ok(());
    }
    let mut fault = Fault::harness("the new pack did not pass, so it has no golden transcript");
    let said = [run.stdout, run.stderr].concat();
    fault.output.extend(String::from_utf8_lossy(&said).lines().map(String::from));
    Err(fault.help("the other files are written; mend the cause, then run `crun --bless`"))
}
