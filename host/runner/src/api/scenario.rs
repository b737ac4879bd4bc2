//! `scenario`, `fuzz` and `supports`.

use std::rc::Rc;

use crun_core::limits::check_name;
use crun_core::{Fault, Result, vocabulary};
use rhai::{Dynamic, Engine, FnPtr, Map, NativeCallContext};

use crate::call::Call;
use crate::callback::require_arity;
use crate::host::{Host, Site};
use crate::options::Options;
use crate::pack::{CampaignSize, Declaration, Judge};
use crate::script_fn;

const FUZZ: &str = "fuzz";
const SCENARIO_OPTIONS: &[&str] = &["tags", "needs"];
const CAMPAIGN_OPTIONS: &[&str] = &["tags", "needs", "runs", "depth"];
const DEFAULT_SIZE: CampaignSize = CampaignSize { runs: 256, depth: 50 };

pub(super) fn install(engine: &mut Engine, host: &Host) {
    let doc = "Declares a scenario, at the top level. The name is unique in its pack. `tags` and \
               `needs` are arrays of strings.";
    install_declaration(engine, host, "scenario", doc, SCENARIO_OPTIONS);
    script_fn! { engine, host;
        /// Whether the backend has the capability.
        anywhere "supports"(host, _, capability: &str) => supports(host, capability),
    }
    let capabilities = &host.shared.vocabulary.capabilities;
    host.describe(|catalogue| {
        catalogue.names(&["supports"], "capability", "capability", capabilities);
    });
}

pub(super) fn install_fuzz(engine: &mut Engine, host: &Host) {
    let doc = "Declares a campaign, at the top level. `body` is its set-up. It has 256 `runs` of a \
               `depth` of 50 steps by default.";
    install_declaration(engine, host, FUZZ, doc, CAMPAIGN_OPTIONS);
}

fn install_declaration(
    engine: &mut Engine,
    host: &Host,
    function: &str,
    doc: &str,
    keys: &[&'static str],
) {
    script_fn! { engine, host;
        #[doc = doc]
        anywhere function(host, context, name: &str, body: FnPtr) => {
            declare(host, context, name, &Map::new(), body, None)
        },
        anywhere function(host, context, name: &str, options: Map, body: FnPtr) => {
            declare(host, context, name, &options, body, None)
        },
    }
    host.describe(|catalogue| {
        catalogue.options(&[function], "options", keys);
        catalogue.closure(&[function], "body", 0);
    });
}

fn supports(host: &Host, capability: &str) -> Result<bool> {
    require_capability(host, capability)?;
    Ok(host.shared.vocabulary.offered.contains(&capability))
}

/// A domain lists the capabilities of all its backends, also of those that this build lacks. A
/// scenario that needed any other would skip everywhere.
fn require_capability(host: &Host, name: &str) -> Result<()> {
    let known = &host.shared.vocabulary.capabilities;
    if known.contains(&name) {
        return Ok(());
    }
    Err(vocabulary::unknown("capability", name, known.iter().copied()))
}

impl Host {
    /// For a domain's own kind of scenario: `judge` gets what `body` returns.
    pub fn declare_judged(
        &self,
        context: &NativeCallContext,
        name: &str,
        options: &Map,
        body: FnPtr,
        judge: impl Fn(&Call, Dynamic) -> Result<()> + 'static,
    ) -> Result<()> {
        declare(self, context, name, options, body, Some(Rc::new(judge)))
    }
}

fn declare(
    host: &Host,
    context: &NativeCallContext,
    name: &str,
    options: &Map,
    body: FnPtr,
    judge: Option<Judge>,
) -> Result<()> {
    check_name("a scenario's name", name)?;
    require_arity(host, &body, 0, "|| { ... }")?;
    let is_campaign = context.fn_name() == FUZZ;
    let keys = if is_campaign { CAMPAIGN_OPTIONS } else { SCENARIO_OPTIONS };
    let options = Options::new(options, keys)?;
    let campaign = is_campaign.then_some(CampaignSize {
        runs: options.count("runs")?.unwrap_or(DEFAULT_SIZE.runs),
        depth: options.count("depth")?.unwrap_or(DEFAULT_SIZE.depth),
    });
    let list = |key| -> Result<Vec<String>> {
        Ok(options.texts(key)?.into_iter().flatten().map(String::from).collect())
    };
    let (tags, needs) = (list("tags")?, list("needs")?);

    for need in &needs {
        require_capability(host, need)?;
    }

    let declaration =
        Declaration { name: name.into(), tags, needs, place: Site::of(context).place(), campaign };
    match &mut *host.declarations.borrow_mut() {
        Some(declarations) => declarations.add(declaration, body, judge),
        None if host.scene.borrow().is_some() => {
            Err(Fault::input("a scenario cannot be declared inside another"))
        }
        None => Err(Fault::input("an imported module cannot declare a scenario at its top level")
            .help("put the declarations in a function, and call that from the pack")),
    }
}
