//! `crun definitions`

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use crun_core::{Result, output};
use crun_report::{Console, Exit};
use crun_runner::{Api, Domain};
use crun_service::ServiceDomain;
use crun_token::TokenDomain;

use crate::discover::DEFAULT_FOLDER;
use crate::{Crun, outputs};

#[derive(Args)]
pub struct Options {
    /// The folder of packs; the files go into std/ there
    #[arg(value_name = "DIR", default_value = DEFAULT_FOLDER)]
    folder: PathBuf,
    /// Print the API reference as Markdown instead
    #[arg(long, conflicts_with = "folder")]
    reference: bool,
}

pub fn execute(crun: Crun, options: &Options) -> Result<Exit> {
    if options.reference {
        let _ = output::to_stdout(&api(crun).reference()?);
        return Ok(Exit::Passed);
    }
    let mut console = Console::new(false);
    for (name, text) in files(crun)? {
        let path = options.folder.join(name);
        outputs::write(&path, |file| file.write_all(text.as_bytes()))?;
        console.line(&format!("wrote {}", path.display()));
        console.flush();
    }
    Ok(Exit::Passed)
}

/// Each definition file's path from the folder of packs, and its text.
pub fn files(crun: Crun) -> Result<Vec<(String, String)>> {
    api(crun).definitions()
}

/// Every domain of this binary, with nothing to start: no backend and no service.
pub(super) fn api(crun: Crun) -> Api {
    let mut domains: Vec<Box<dyn Domain>> = vec![Box::new(TokenDomain(Vec::new()))];
    domains.extend(crun.domains);
    #[cfg(feature = "signing")]
    domains.push(Box::new(crun_signing::SigningDomain::default()));
    domains.push(Box::new(ServiceDomain::new([])));
    Api::of(domains, crun_stdlib::MODULES)
}

#[cfg(test)]
mod tests {
    use crun_runner::rhai::Engine;
    use crun_runner::{Host, script_fn};

    use super::*;

    struct Careless;

    impl Domain for Careless {
        fn install(&self, engine: &mut Engine, host: &Host) {
            script_fn!(engine, host, "uncommented", |_, rows: i64| Ok(rows));
            engine.register_fn("bypassed", |_: &str| ());
        }
    }

    #[test]
    fn every_registered_function_is_documented() {
        assert_eq!(api(Crun::default()).undocumented(), [""; 0]);
    }

    #[test]
    fn a_function_with_no_comment_is_noticed_and_still_defined() {
        let api = api(Crun::default().domain(Careless));
        assert_eq!(api.undocumented(), ["bypassed", "uncommented"]);
        let (_, text) = api.definitions().unwrap().remove(0);
        assert!(text.contains("fn uncommented(rows: int) -> int;"), "{text}");
        assert!(text.contains("fn bypassed(_: String) -> ?;"), "{text}");
    }
}
