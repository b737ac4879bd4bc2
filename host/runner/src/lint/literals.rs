//! Judges the arguments of a call whose form is certain, by the rules in its catalogue entry.

use std::any::TypeId;

use crun_core::{Fault, vocabulary};
use rhai::Expr;

use super::calls::{Site, arguments};
use super::facts::text;
use super::scope::Known;
use super::walk::Walker;
use crate::api::expect::{Expectation, always_present};
use crate::api::track::Tracked;
use crate::catalogue::{Entry, Rule, types};
use crate::{OutcomeHandle, Unarmed};

impl Walker<'_> {
    /// Returns `value`, which the call gives, with what its arguments tell of it.
    pub fn judge_arguments(&mut self, entry: &Entry, site: &Site, mut value: Known) -> Known {
        for (index, rule) in &entry.rules {
            let written = index.checked_sub(site.object().len()).map(|index| &site.written[index]);
            if let Some(written) = written {
                self.apply(rule, written, &site.values[*index]);
            }
        }
        let (first, receiver) = (site.values.first(), self.api.receiver(entry));
        if value.is::<Expectation>() {
            return self.expectation(site, value);
        } else if value.is::<Unarmed>() && first.is_none_or(|first| !first.is::<Unarmed>()) {
            value.unfinished = Some(site.position);
        } else if value.is::<OutcomeHandle>() {
            value.has_closed_reasons =
                receiver.is_some_and(|id| self.api.catalogue.closed_reasons.contains(&id));
        }
        value
    }

    fn apply(&mut self, rule: &Rule, written: &Expr, value: &Known) {
        let entries = if let Expr::Map(entries, _) = written { &entries.0[..] } else { &[] };
        match rule {
            Rule::Keys(keys) => {
                for (key, _) in entries.iter().filter(|(key, _)| !keys.contains(&key.as_str())) {
                    self.report(
                        key.pos,
                        vocabulary::unknown("option", &key.name, keys.iter().copied()),
                    );
                }
            }
            Rule::Names { key, noun, names } => {
                let under = |key| entries.iter().find(|(name, _)| name.name == key).map(|it| &it.1);
                let items = match key.map_or(Some(written), under) {
                    Some(Expr::Array(items, _)) => &items[..],
                    one => one.map_or(&[][..], std::slice::from_ref),
                };
                for item in items {
                    if let Some(name) = text(item).filter(|name| !names.contains(&name.as_str())) {
                        self.report(
                            item.position(),
                            vocabulary::unknown(noun, name, names.iter().copied()),
                        );
                    }
                }
            }
            Rule::Closure(wanted) => {
                if let Some(arity) = value.arity.filter(|arity| arity != wanted) {
                    let wanted = arguments(&[*wanted].into());
                    let message =
                        format!("this closure is called with {wanted}, and takes {arity}");
                    self.report(written.start_position(), Fault::input(message));
                }
            }
        }
    }

    fn expectation(&mut self, site: &Site, value: Known) -> Known {
        let Some(first) = site.values.first() else { return value };
        let has_closed_reasons = first.has_closed_reasons;
        match site.name {
            "expect" => {
                let (subject, unfinished) = (first.of, Some(site.position));
                return Known { subject, has_closed_reasons, unfinished, ..value };
            }
            "on" => return Known { of: value.of, ..first.clone() },
            "present" | "absent" if let Some(id) = first.subject.filter(|id| is_object(*id)) => {
                self.report(site.position, always_present(self.api.type_name(id).plain));
            }
            "rejected" if has_closed_reasons => site.written.iter().for_each(|it| self.reason(it)),
            _ => {}
        }
        Known { subject: first.subject, has_closed_reasons, ..value }
    }

    /// A hook's code is a reason too and may come from anywhere, so only a near miss is a finding.
    fn reason(&mut self, written: &Expr) {
        let known = || self.api.host.reasons.iter().copied();
        if let Some(reason) = text(written)
            && known().all(|known| known != reason.as_str())
            && vocabulary::nearest(reason, known()).is_some()
            && !self.any_relative(|facts| facts.denials.contains(reason))
        {
            self.report(written.position(), vocabulary::unknown("reason", reason, known()));
        }
    }
}

/// A tracked subject stands for its present value, which may be absent.
fn is_object(id: TypeId) -> bool {
    types::built_in(id).is_none() && id != TypeId::of::<Tracked>()
}
