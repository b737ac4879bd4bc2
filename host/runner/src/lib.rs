//! Runs Rhai packs: the script engine, scenarios, checks and scheduling. Knows no domain.
//!
//! A domain plugs in through [`Domain`]. [`Suite`] loads packs and runs their scenarios.

mod api;
mod call;
mod callback;
mod campaign;
mod catalogue;
pub mod debugging;
mod domain;
mod engine;
mod errors;
mod host;
mod imports;
mod isolation;
mod language;
mod lint;
mod options;
mod pack;
mod queue;
mod repeated;
mod sandbox;
mod scene;
mod sources;
mod standalone;
mod suite;
mod value;
mod warm;
mod worker;

pub use api::hooks::names;
pub use api::outcome::{OpenReasons, OutcomeHandle, events_to_array};
pub use api::selectors::Unarmed;
pub use api::subject::{Claim, Evaluator, Subject};
pub use call::Call;
pub use campaign::{CampaignSettings, Generator, NativeAction, Progress};
pub use catalogue::{Api, Catalogue};
pub use domain::{Domain, Dossier, Filter, Restore, System, Vocabulary, shut_down_all};
pub use host::{Config, Host, ScriptResult};
pub use lint::Linted;
pub use options::Options;
pub use pack::{CampaignSize, Declaration};
pub use rhai;
pub use sandbox::{MeteredAllocator, on_script_stack, require_metered_allocator};
pub use sources::DataFile;
pub use standalone::with_script_function;
pub use suite::{Job, PackListing, Suite, all_jobs};
pub use value::{Reveal, exact_integer, from_json, from_number, nearest_float, to_json, type_name};
