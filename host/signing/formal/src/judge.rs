//! Turns the model's findings into verdicts. Only what was really tried can hold.

use serde::Deserialize;

use crate::claim::Status;
use crate::ir::Op;
use crate::plan::{Check, Negative};

const UNEXERCISED: &str = "no step of the scenario exercises it; run a session that does, leave \
                           it out of `checks`, or search for it alone with the mode `prove`";

pub type Verdict = (Status, String);

/// An answer of Maude's, or why there is none.
pub type Answer<T> = Result<T, String>;

#[derive(Clone, Deserialize)]
pub struct Clause {
    check: String,
    clause: String,
    /// Its premise was true at some step.
    exercised: bool,
    /// The steps that lead to its first breach.
    breach: Option<Vec<String>>,
}

#[derive(Clone, Deserialize)]
pub struct Search {
    states: u64,
    clauses: Vec<Clause>,
}

#[derive(Deserialize)]
pub struct Tally {
    negative: String,
    stuck: u64,
    moved: u64,
    /// Lawful terms that were stuck too, which would make the bad ones prove nothing.
    stuck_twins: u64,
}

fn clauses_of(check: Check, clauses: &[Clause]) -> impl Iterator<Item = &Clause> + Clone {
    clauses.iter().filter(move |clause| clause.check == check.name())
}

fn breach(check: Check, clauses: &[Clause], place: &str) -> Option<Verdict> {
    let breaches = clauses_of(check, clauses).filter_map(|one| Some((one, one.breach.as_ref()?)));
    let (clause, steps) = breaches.min_by_key(|(_, steps)| steps.len())?;
    Some((Status::Failed, format!("`{}` is broken {place} {}", clause.clause, steps.join("; "))))
}

/// Along one run, some clauses may never apply, but one must.
pub fn on_the_run(check: Check, clauses: &[Clause]) -> Verdict {
    let count = |only_exercised: bool| {
        let counted = clauses_of(check, clauses).filter(|one| one.exercised || !only_exercised);
        std::collections::BTreeSet::from_iter(counted.map(|one| &one.clause)).len()
    };
    breach(check, clauses, "at").unwrap_or_else(|| match count(true) {
        0 => (Status::Unknown, UNEXERCISED.into()),
        some => (Status::Held, format!("{some} of its {} clauses were exercised", count(false))),
    })
}

/// In a search, every clause must have applied.
pub fn in_the_searches(check: Check, searches: &[(Op, Answer<Search>)]) -> Verdict {
    let concern_it = |(op, _): &&(Op, _)| *op == Op::Sign || check.dkls23_subject().is_none();
    gravest(searches.iter().filter(concern_it), |op, search: &Search| {
        let clauses = clauses_of(check, &search.clauses);
        breach(check, &search.clauses, &format!("in `{op}` by:")).unwrap_or_else(|| {
            match (clauses.clone().find(|clause| !clause.exercised), clauses.count()) {
                (Some(Clause { clause, .. }), _) => {
                    (Status::Unknown, format!("the search of `{op}` never exercised `{clause}`"))
                }
                (None, 0) => (Status::Unknown, format!("the search of `{op}` did not judge it")),
                (None, count) => {
                    (Status::Held, format!("{op}: {count} clauses in {} states", search.states))
                }
            }
        })
    })
}

pub fn stuck(negative: Negative, runs: &[(Op, Answer<Vec<Tally>>)]) -> Verdict {
    gravest(runs.iter(), |op, tallies: &Vec<Tally>| {
        match tallies.iter().find(|tally| tally.negative == negative.name()) {
            Some(Tally { moved: moved @ 1.., stuck, .. }) => (
                Status::Failed,
                format!("in `{op}`, {moved} of its {} terms did not get stuck", moved + stuck),
            ),
            Some(Tally { stuck_twins: 1.., .. }) => {
                (Status::Unknown, format!("in `{op}`, a lawful term is stuck as well"))
            }
            Some(Tally { stuck: stuck @ 1.., .. }) => {
                (Status::Held, format!("{op}: {stuck} terms are stuck"))
            }
            _ => (Status::Unknown, format!("`{op}` has no step to try it at")),
        }
    })
}

/// The gravest of the verdicts on each score; if all held, all their messages.
fn gravest<'a, T: 'a>(
    answers: impl Iterator<Item = &'a (Op, Answer<T>)>,
    judge: impl Fn(&str, &T) -> Verdict,
) -> Verdict {
    let verdicts = answers.map(|(op, answer)| match answer {
        Ok(answer) => judge(op.name(), answer),
        Err(why) => (Status::Unknown, why.clone()),
    });
    let merged = verdicts.reduce(|first, next| match (first.0, next.0) {
        (Status::Held, Status::Held) => (Status::Held, format!("{}; {}", first.1, next.1)),
        _ if next.0 > first.0 => next,
        _ => first,
    });
    merged.unwrap_or((Status::Unknown, "nothing was tried".into()))
}
