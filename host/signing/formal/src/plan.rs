//! What a `formal` block asks for.

use std::ops::RangeInclusive;

use crun_core::vocabulary::{pick, unknown};
use crun_core::{Fault, Result, named_enum};
use serde_json::{Map, Value, json};

named_enum! {
    pub enum Family as "formal family" {
        Dkls23 = "dkls23_aff3",
        Frost = "frost",
        Cggmp24 = "cggmp24",
    }
}

named_enum! {
    pub enum Check as "formal check" {
        PublicationBoundary = "publication-boundary",
        OperationalEnvelope = "operational-envelope",
        ProjectionBoundary = "projection-boundary",
        CommitDoneSafety = "commit-done-safety",
        InvalidIngressNoAccept = "invalid-ingress-no-accept",
        Aff3Projection = "aff3-projection",
        ShareMulCurrentProfile = "share-mul-current-profile",
        CurrentProductionBlockers = "current-production-blockers",
        SecuritySemantics = "security-semantics",
        CompositionPremises = "composition-premises",
    }
}

named_enum! {
    pub enum Negative as "formal negative" {
        PublishWithoutGate = "publish-without-gate",
        CommitDoneMissingCid = "commit-done-missing-cid",
        CommitAbortWithPublicStatus = "commit-abort-with-public-status",
        CommitPendingNonEgress = "commit-pending-non-egress",
        LocalPrivateSigmaRejected = "local-private-sigma-rejected",
    }
}

named_enum! {
    pub enum Axis as "compare axis" {
        PublicObservation = "public-observation",
        PublicationFrontier = "publication-frontier",
        PendingFrontier = "pending-frontier",
        EvidenceClass = "evidence-class",
        AcceptedIngress = "accepted-ingress",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Execute,
    Prove,
    Both,
}

/// A mode's first name is its canonical one.
const MODES: &[(&str, Mode)] = &[
    ("execute", Mode::Execute),
    ("prove", Mode::Prove),
    ("both", Mode::Both),
    ("krun", Mode::Execute),
    ("kprove", Mode::Prove),
];

const LISTS: [&str; 3] = ["checks", "negatives", "compare"];
const SETTINGS: [&str; 5] = ["family", "mode", "parties", "faults", "seconds"];

impl Family {
    pub fn of_engine(engine: &str) -> Result<Self> {
        let engines = [
            ("dkls23", Self::Dkls23),
            ("frost-secp256k1", Self::Frost),
            ("frost-ed25519", Self::Frost),
            ("cggmp24", Self::Cggmp24),
        ];
        pick("engine", engine, &engines)
    }
}

impl Check {
    /// For a check of DKLS23 signing alone, what the other families lack.
    pub fn dkls23_subject(self) -> Option<&'static str> {
        match self {
            Self::Aff3Projection => Some("the three rounds of DKLS23 signing"),
            Self::ShareMulCurrentProfile => Some("DKLS23's multiplication by oblivious transfer"),
            _ => None,
        }
    }

    fn fit(self, family: Family) -> Result<()> {
        match self.dkls23_subject() {
            Some(subject) if family != Family::Dkls23 => Err(Fault::input(format!(
                "the check `{}` has no meaning in the family `{}`: it is about {subject}",
                self.name(),
                family.name()
            ))),
            _ => Ok(()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    pub(crate) family: Family,
    pub(crate) mode: Mode,
    pub(crate) checks: Vec<Check>,
    pub(crate) negatives: Vec<Negative>,
    pub(crate) compare: Vec<Axis>,
    /// The bound of a search.
    pub(crate) parties: u64,
    pub(crate) faults: u64,
    /// How long each run of Maude may take.
    pub(crate) seconds: u64,
}

impl Plan {
    /// `block` is the argument of `w.formal`, or an IR's `formal`. It does not need Maude.
    pub fn parse(block: &Value, engine: &str) -> Result<Self> {
        let block = block.as_object().ok_or_else(|| Fault::input("`formal` takes a map"))?;
        let keys = SETTINGS.iter().chain(&LISTS).copied();
        if let Some(key) = block.keys().find(|key| !keys.clone().any(|known| known == *key)) {
            return Err(unknown("`formal` option", key, keys));
        }
        let family = Family::of_engine(engine)?;
        if let Some(named) = word(block, "family")?.map(Family::parse).transpose()?
            && named != family
        {
            let message =
                format!("the family `{}` does not model the engine `{engine}`", named.name());
            return Err(Fault::input(message).help(format!("use `{}`", family.name())));
        }
        let mut plan = Self {
            family,
            mode: pick("formal mode", word(block, "mode")?.unwrap_or("both"), MODES)?,
            checks: list(block, "checks", Check::parse)?,
            negatives: list(block, "negatives", Negative::parse)?,
            compare: list(block, "compare", Axis::parse)?,
            parties: number(block, "parties", 2..=4)?.unwrap_or(2),
            faults: number(block, "faults", 1..=4)?.unwrap_or(1),
            seconds: number(block, "seconds", 1..=86_400)?.unwrap_or(120),
        };
        if !LISTS.iter().any(|key| block.contains_key(*key)) {
            plan.ask_for_everything();
        }
        plan.checks.iter().try_for_each(|check| check.fit(family))?;
        if plan.mode == Mode::Prove && plan.checks.is_empty() && plan.negatives.is_empty() {
            return Err(Fault::input("the mode `prove` needs a check or a negative to prove"));
        }
        Ok(plan)
    }

    /// Whether the checks are judged by a search alone, and not along the scenario's steps.
    pub fn is_proof(&self) -> bool {
        self.mode == Mode::Prove
    }

    fn ask_for_everything(&mut self) {
        self.negatives = Negative::ALL.to_vec();
        if self.mode != Mode::Execute {
            self.checks.extend(Check::ALL.iter().filter(|check| check.fit(self.family).is_ok()));
        }
        if self.mode != Mode::Prove {
            self.compare = Axis::ALL.to_vec();
        }
    }

    /// The canonical form, with every default filled in.
    pub fn to_json(&self) -> Value {
        json!({
            "family": self.family.name(),
            "mode": MODES.iter().find(|(_, mode)| *mode == self.mode).map(|(name, _)| name),
            "checks": Vec::from_iter(self.checks.iter().map(|check| check.name())),
            "negatives": Vec::from_iter(self.negatives.iter().map(|negative| negative.name())),
            "compare": Vec::from_iter(self.compare.iter().map(|axis| axis.name())),
            "parties": self.parties,
            "faults": self.faults,
            "seconds": self.seconds,
        })
    }
}

fn misfit(key: &str, wanted: &str, value: &Value) -> Fault {
    Fault::input(format!("`{key}` of `formal` must be {wanted}, not {value}"))
}

fn word<'a>(block: &'a Map<String, Value>, key: &str) -> Result<Option<&'a str>> {
    let read = |value: &'a Value| value.as_str().ok_or_else(|| misfit(key, "a string", value));
    block.get(key).map(read).transpose()
}

fn number(
    block: &Map<String, Value>,
    key: &str,
    range: RangeInclusive<u64>,
) -> Result<Option<u64>> {
    let wanted = format!("from {} to {}", range.start(), range.end());
    let read = |value: &Value| {
        let number = value.as_u64().filter(|number| range.contains(number));
        number.ok_or_else(|| misfit(key, &wanted, value))
    };
    block.get(key).map(read).transpose()
}

fn list<T: PartialEq>(
    block: &Map<String, Value>,
    key: &str,
    parse: fn(&str) -> Result<T>,
) -> Result<Vec<T>> {
    let Some(value) = block.get(key) else { return Ok(Vec::new()) };
    let wrong = || misfit(key, "an array of names", value);
    let mut items = Vec::new();
    for name in value.as_array().ok_or_else(wrong)? {
        let item = parse(name.as_str().ok_or_else(wrong)?)?;
        if !items.contains(&item) {
            items.push(item);
        }
    }
    Ok(items)
}
