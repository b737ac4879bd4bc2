//! The closed vocabularies of the domain.

use crun_core::named_enum;

pub const MOST_PEERS: usize = 32;

named_enum! {
    pub enum Engine as "engine" {
        Dkls23 = "dkls23",
        FrostSecp256k1 = "frost-secp256k1",
        FrostEd25519 = "frost-ed25519",
        Cggmp24 = "cggmp24",
    }
}

impl Engine {
    pub fn is_frost(self) -> bool {
        matches!(self, Self::FrostSecp256k1 | Self::FrostEd25519)
    }
}

named_enum! {
    pub enum Score as "score" {
        Keygen = "keygen",
        Sign = "sign",
        Refresh = "refresh",
    }
}

named_enum! {
    pub enum Role as "role" {
        Signer = "signer",
        Mobile = "mobile",
        Aggregator = "aggregator",
    }
}

named_enum! {
    pub enum Setup as "setup" {
        Dealer = "dealer",
        Dkg = "dkg",
    }
}

named_enum! {
    /// What a restart can preserve.
    pub enum Store as "item to preserve" {
        Vault = "vault",
        Keyshare = "keyshare",
        Session = "session",
    }
}

named_enum! {
    pub enum LocalCall as "local call" {
        BindDecision = "bind-decision",
        PrepareStep = "prepare-step",
        AdvanceStep = "advance-step",
        PublishGate = "publish-gate",
        AbortSession = "abort-session",
    }
}

named_enum! {
    pub enum Lifecycle as "lifecycle state" {
        Created = "Created",
        Running = "Running",
        AwaitingGate = "AwaitingGate",
        Published = "Published",
        Aborted = "Aborted",
        TimedOut = "TimedOut",
    }
}

named_enum! {
    pub enum Terminal as "terminal kind" {
        Done = "Done",
        Abort = "Abort",
        Timeout = "Timeout",
    }
}

impl Lifecycle {
    pub fn is_live(self) -> bool {
        matches!(self, Self::Running | Self::AwaitingGate)
    }

    pub fn terminal(self) -> Option<Terminal> {
        match self {
            Self::Created | Self::Running | Self::AwaitingGate => None,
            Self::Published => Some(Terminal::Done),
            Self::Aborted => Some(Terminal::Abort),
            Self::TimedOut => Some(Terminal::Timeout),
        }
    }

    pub fn has_ended(self) -> bool {
        self.terminal().is_some()
    }
}

named_enum! {
    pub enum Publication as "publication state" {
        Pending = "Pending",
        Published = "Published",
        Denied = "Denied",
        Withheld = "Withheld",
    }
}

named_enum! {
    pub enum Artifact as "artifact" {
        SignaturePublic = "SignaturePublic",
        KeyPublic = "KeyPublic",
    }
}

impl Score {
    pub fn artifact(self) -> Artifact {
        if self == Self::Sign { Artifact::SignaturePublic } else { Artifact::KeyPublic }
    }
}

named_enum! {
    pub enum Class as "evidence class" {
        InvalidIngress = "InvalidIngress",
        Equivocation = "Equivocation",
        LibraryVerdict = "LibraryVerdict",
        Blame = "Blame",
        MobileNodeReceipt = "MobileNodeReceipt",
    }
}

impl Class {
    /// The same classes, as the `kind` filter spells them.
    pub const KINDS: &[&str] =
        &["invalid-ingress", "equivocation", "library-verdict", "blame", "mobile-node-receipt"];

    pub fn kind(self) -> &'static str {
        Self::KINDS[self as usize]
    }
}

named_enum! {
    /// Why the session's own guard refused a frame.
    pub enum Rejection as "reason" {
        Forged = "forged",
        Closed = "closed",
        Misrouted = "misrouted",
        Replayed = "replayed",
        Stale = "stale",
        Duplicate = "duplicate",
    }
}

named_enum! {
    /// What came of one step.
    pub enum Effect as "result" {
        Hooked = "hooked",
        Parked = "parked",
        Ignored = "ignored",
        Started = "started",
        TimedOut = "timed-out",
        Bound = "bound",
        Pending = "pending",
        Done = "done",
        Abort = "abort",
        Published = "published",
        Refused = "refused",
        Aborted = "aborted",
        Sent = "sent",
        Accepted = "accepted",
        Rejected = "rejected",
        Applied = "applied",
    }
}
