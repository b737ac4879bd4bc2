//! What the script has read of each session. A scenario fails if a check never met its subject, or
//! if nobody looked at a session that failed.

use crun_core::{Fault, Name, Place, Result};
use crun_runner::{Call, Claim};
use serde_json::Value;

use super::driver::Handle;
use super::reading::Field;
use crate::names::{Class, Lifecycle, Score};
use crate::sweep::End;
use crate::world::{Session, World};

/// The script's reads of one world.
#[derive(Clone, Default)]
pub struct Coverage {
    /// In the order of the world's sessions.
    sessions: Vec<Reads>,
    pub has_read_anything: bool,
    /// The invariants are running before a step. They run again, so no read of theirs is too early.
    pub is_before_step: bool,
}

/// The script's reads of one session.
#[derive(Clone, Default)]
pub struct Reads {
    scored_at: Place,
    /// The subjects that were read before the session could have put anything in them.
    early: Vec<EarlyRead>,
    /// The subjects that were read later, here or in a case of a sweep.
    timely: Vec<Field>,
    /// The script has read how the session ended.
    has_read_end: bool,
    /// The script expects that the session has not started.
    is_known_to_wait: bool,
    /// Where `terminal` was first read before the end, and whether `ne` was then applied to it.
    open_terminal: Option<(Place, bool)>,
    /// Where the script asked for the artifact that this score never publishes.
    other_artifact: Option<Place>,
    has_read_own_artifact: bool,
    /// The earlier sessions that were open when this one was scored.
    companions: Vec<usize>,
    /// The evidence that the script read on the world, which showed it this session's alone.
    through_world: Vec<(Field, Place)>,
    /// The reasons for which the script itself aborted the session.
    pub aborts: Vec<Name>,
    /// How the session ended in a sweep, with no fault.
    pub swept: Option<End>,
}

#[derive(Clone)]
struct EarlyRead {
    field: Field,
    place: Place,
    /// An `expect` outside any invariant judged it. No sweep evaluates that again.
    is_expected: bool,
}

impl Coverage {
    pub fn add_session(&mut self, scored_at: Place, companions: Vec<usize>) {
        self.sessions.push(Reads { scored_at, companions, ..Reads::default() });
    }

    /// The world may be read again and again, so only the first place of each read is kept.
    pub fn note_world_evidence(&mut self, call: &Call, session: usize, field: &Field) {
        let reads = self.of(session);
        if !reads.companions.is_empty() && reads.through_world.iter().all(|(it, _)| it != field) {
            reads.through_world.push((field.clone(), call.place()));
        }
    }

    /// Evidence that the world seemed to lack, while a session that ran with the latest has it.
    fn overlooked_evidence(&self, world: &World, latest: &Session) -> Option<Fault> {
        let reads = &self.sessions[latest.plan.number - 1];
        for (field, place) in &reads.through_world {
            let has_some = |session: &Session| {
                let value = field.in_view(world, &session.view(&world.config));
                value.as_array().is_some_and(|entries| !entries.is_empty())
            };
            let is_overlooked = |number: &&usize| {
                let timely = &self.sessions[**number - 1].timely;
                has_some(world.session(**number)) && !timely.iter().any(|it| covers(it, field))
            };
            if !has_some(latest)
                && let Some(number) = reads.companions.iter().find(is_overlooked)
            {
                let (subject, other) = (field.path(), name(world.session(*number)));
                let message =
                    format!("`{subject}` is empty in {}, but not in {other}", name(latest));
                return Some(Fault::failed(message).help(OTHER_SESSION).at(place.clone()));
            }
        }
        None
    }

    pub fn of(&mut self, session: usize) -> &mut Reads {
        &mut self.sessions[session - 1]
    }

    /// `is_copy` says that `session` is a sweep's copy, whose end excuses nothing.
    pub fn note_read(
        &mut self,
        call: &Call,
        session: &Session,
        field: &Field,
        value: &Value,
        is_copy: bool,
    ) -> Result<()> {
        self.has_read_anything = true;
        let will_read_again = is_copy || self.is_before_step;
        let reads = self.of(session.plan.number);
        if !is_early(session, field, value) {
            if !reads.timely.contains(field) {
                reads.timely.push(field.clone());
            }
        } else if !will_read_again && reads.early_read(field).is_none() {
            let (field, place) = (field.clone(), call.place());
            reads.early.push(EarlyRead { field, place, is_expected: false });
        }
        if is_copy { Ok(()) } else { reads.note_end(call, session, field, value) }
    }

    pub fn has_swept(&self) -> bool {
        self.sessions.iter().any(|reads| reads.swept.is_some())
    }
}

/// Whether `value` is what `field` holds in any session that has got no further than this one.
pub fn is_early(session: &Session, field: &Field, value: &Value) -> bool {
    let Field::Evidence(filters) = field else { return session.lifecycle == Lifecycle::Created };
    let receipt = Class::MobileNodeReceipt;
    if filters.iter().any(|(_, is)| is == receipt.name() || is == receipt.kind()) {
        return session.lifecycle == Lifecycle::Created;
    }
    !session.has_made_progress() && value.as_array().is_some_and(Vec::is_empty)
}

/// Whether reading `later` can show what a read of `early` looked for.
fn covers(later: &Field, early: &Field) -> bool {
    match (later, early) {
        (Field::Evidence(later), Field::Evidence(early)) => {
            later.iter().all(|filter| early.contains(filter))
                || early.iter().all(|filter| later.contains(filter))
        }
        _ => later == early,
    }
}

/// Whether a script that has read `value` from an ended session knows if that published.
fn tells_the_end(session: &Session, field: &Field, value: &Value) -> bool {
    let is_fatal = |entry: &Value| {
        let classes = [Class::Equivocation, Class::LibraryVerdict, Class::Blame];
        classes.iter().any(|class| entry["class"] == class.name())
            || matches!(entry["reason"].as_str(), Some("forged" | "denied"))
    };
    match field {
        Field::Lifecycle | Field::Publication | Field::TerminalKind | Field::TerminalReason => true,
        Field::Artifact(artifact) => *artifact == session.plan.score.artifact(),
        Field::Evidence(_) => value.as_array().is_some_and(|all| all.iter().any(is_fatal)),
        Field::Attempt | Field::MobileBinding | Field::Frontier(_) => false,
    }
}

impl Reads {
    /// Takes note of what a read asks, and learns, of the session's end.
    fn note_end(
        &mut self,
        call: &Call,
        session: &Session,
        field: &Field,
        value: &Value,
    ) -> Result<()> {
        let has_ended = session.lifecycle.has_ended();
        // An invariant that holds in any ending says nothing of a failure.
        let is_deliberate = session.lifecycle == Lifecycle::Published || !call.is_in_invariant();
        if has_ended && is_deliberate && !self.has_read_end && tells_the_end(session, field, value)
        {
            self.has_read_end = true;
            note_campaign_duty(call, session.plan.score, true)?;
        }
        match field {
            Field::TerminalKind | Field::TerminalReason if !has_ended => {
                self.open_terminal.get_or_insert_with(|| (call.place(), false));
            }
            Field::Artifact(artifact) if *artifact == session.plan.score.artifact() => {
                self.has_read_own_artifact = true;
            }
            Field::Artifact(_) => _ = self.other_artifact.get_or_insert_with(|| call.place()),
            _ => {}
        }
        Ok(())
    }

    fn early_read(&mut self, field: &Field) -> Option<&mut EarlyRead> {
        self.early.iter_mut().find(|read| read.field == *field)
    }

    /// Takes note of an `expect` on the `value` of `field`.
    pub fn note_claim(&mut self, field: &Field, value: &Value, was_early: bool, claim: &Claim) {
        match (field, claim.operator, &mut self.open_terminal) {
            (Field::Lifecycle, "eq", _) => self.is_known_to_wait |= was_early,
            (Field::TerminalKind | Field::TerminalReason, "ne", Some((_, is_compared))) => {
                *is_compared |= value.is_null();
            }
            _ => {}
        }
        if was_early && let Some(read) = self.early_read(field) {
            read.is_expected = true;
        }
    }

    /// Whether the script's own `abort` ended the session.
    pub fn has_aborted(&self, session: &Session) -> bool {
        session.reason.as_ref().is_some_and(|reason| self.aborts.contains(reason))
    }

    fn unread_failure(&self, session: &Session) -> Option<Fault> {
        let (what, kind) = match session.lifecycle {
            Lifecycle::Aborted => ("aborted", "Abort"),
            Lifecycle::TimedOut => ("timed out", "Timeout"),
            _ => return None,
        };
        if self.has_read_end || self.has_aborted(session) {
            return None;
        }
        let (name, reason) = (name(session), session.reason.as_deref().unwrap_or_default());
        let message = format!("{name} {what} ({reason}), and the script never read how it ended");
        let help = format!(
            "if that is meant, keep the session that `score` returns, and say so: \
             `expect(session.terminal.kind).eq(\"{kind}\")`"
        );
        Some(Fault::failed(message).help(help).at(self.scored_at.clone()))
    }

    /// A first look at a session is fine, so long as the script looks again.
    fn premature_check(&self, session: &Session) -> Option<Fault> {
        let never_ran = session.lifecycle == Lifecycle::Created;
        let is_vacuous = |read: &&EarlyRead| {
            let was_read_again = self.timely.iter().any(|later| covers(later, &read.field));
            if never_ran {
                read.is_expected || !was_read_again
            } else if matches!(read.field, Field::Evidence(_)) {
                !was_read_again
            } else {
                self.timely.is_empty()
            }
        };
        if never_ran && self.is_known_to_wait {
            return None;
        }
        let read = self.early.iter().find(is_vacuous)?;
        let (name, subject) = (name(session), read.field.path());
        let fault = if !never_ran {
            Fault::failed(format!(
                "`{subject}` was read only before {name} had done anything, so it shows nothing"
            ))
            .help("read it after `run`")
        } else if self.swept.is_some() {
            Fault::failed(format!("{name} never ran, so `{subject}` shows nothing")).help(
                "a sweep runs copies of the world: check the cases that it returns, \
                 declare an `invariant` before it, or `run` the world",
            )
        } else {
            Fault::failed(format!("{name} never ran, so `{subject}` shows nothing")).help(RUN_IT)
        };
        Some(fault.at(read.place.clone()))
    }

    fn idle_session(&self, session: &Session) -> Option<Fault> {
        let name = name(session);
        let fault = match &self.swept {
            None if session.lifecycle == Lifecycle::Created && !self.is_known_to_wait => {
                Fault::failed(format!("{name} never ran")).help(RUN_IT)
            }
            Some(End { lifecycle: Lifecycle::Aborted, reason, .. }) if !self.has_read_end => {
                let reason = reason.as_deref().unwrap_or_default();
                Fault::failed(format!(
                    "{name} aborts with no fault ({reason}), so the sweep shows nothing"
                ))
                .help("if that is meant, `run` the world after the sweep, and check how it ends")
            }
            _ => return None,
        };
        Some(fault.at(self.scored_at.clone()))
    }

    /// A check that holds of every such session, whatever it does.
    fn empty_check(&self, session: &Session) -> Option<Fault> {
        let name = name(session);
        if self.has_read_end {
            return None;
        }
        if let Some((place, true)) = &self.open_terminal {
            let message = format!("{name} had not ended, so `ne` of its `terminal` shows nothing");
            let help = "check it after `run`, or write `.absent()` for a session that is open";
            return Some(Fault::failed(message).help(help).at(place.clone()));
        }
        let place = self.other_artifact.clone().filter(|_| !self.has_read_own_artifact)?;
        let own = session.plan.score.artifact().name();
        let message = format!("{name} can publish only `{own}`, so this artifact is always absent");
        Some(Fault::failed(message).help(OTHER_SESSION).at(place))
    }
}

const RUN_IT: &str = "call `run` on its world after `score`; if it is meant to wait, say so: \
                      `expect(session.lifecycle.state).eq(\"Created\")`";

pub const OTHER_SESSION: &str =
    "a world shows its latest session; to read another, keep the session that `score` returns";

fn name(session: &Session) -> String {
    format!("session {} (`{}`)", session.plan.number, session.plan.score.name())
}

impl Handle {
    /// Fails a scenario whose checks missed a session of this world.
    pub fn require_coverage(&self) -> Result<()> {
        let (world, log) = (self.world(), self.log());
        let sessions = || log.coverage.sessions.iter().zip(&world.sessions);
        let is_proof = log.formal.is_proof();
        // Such a scenario claims only that the session and the model agree, however it ends.
        let is_comparison = log.formal.has_block() && !is_proof && !log.coverage.has_read_anything;
        let unread = sessions().find_map(|(reads, session)| reads.unread_failure(session));
        let fault = unread.filter(|_| !is_comparison).or_else(|| {
            sessions().find_map(|(reads, session)| {
                reads
                    .premature_check(session)
                    .or_else(|| reads.empty_check(session))
                    .or_else(|| log.coverage.overlooked_evidence(&world, session))
                    // A score tells a proof what to search, and need not run.
                    .or_else(|| reads.idle_session(session).filter(|_| !is_proof))
            })
        });
        let Some(mut fault) = fault else { return Ok(()) };
        if self.0.number > 1 {
            fault.message = format!("in world {}, {}", self.0.number, fault.message);
        }
        Err(fault)
    }
}

/// A campaign expects sessions to fail, but not every session of one score, unseen. `is_met` says
/// that one published, or that the script knows how it ended.
pub fn note_campaign_duty(call: &Call, score: Score, is_met: bool) -> Result<()> {
    if !call.is_campaign() {
        return Ok(());
    }
    let name = score.name();
    let unmet = format!(
        "no session of the score `{name}` published, and the script never read how one ended"
    );
    call.require_once(unmet, is_met)
}
