//! Judges the arguments of a call whose form is certain, by the rules in its catalogue entry.

use std::any::TypeId;

use crun_core::{Fault, vocabulary};
use rhai::{Array, Expr};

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
        let file = self.scope.file;
        let unknown = |noun, name: &str, known: &[&str]| {
            (!known.contains(&name)).then(|| vocabulary::unknown(noun, name, known.iter().copied()))
        };
        match (rule, written) {
            (Rule::Keys(keys), Expr::Map(entries, position)) => {
                for key in entries.1.keys() {
                    if let Some(fault) = unknown("option", key, keys) {
                        self.findings.add_in_map(file, *position, key.to_string(), fault);
                    }
                }
            }
            (Rule::Names { key: Some(key), noun, names }, Expr::Map(entries, position)) => {
                let value = entries.1.get(*key).cloned().unwrap_or_default();
                let items = value.try_cast_result::<Array>().unwrap_or_else(|one| vec![one]);
                for name in items.into_iter().filter_map(|item| item.into_string().ok()) {
                    if let Some(fault) = unknown(noun, &name, names) {
                        self.findings.add_in_map(file, *position, format!("{name:?}"), fault);
                    }
                }
            }
            (Rule::Names { key: None, .. }, Expr::Array(items, _)) => {
                items.iter().for_each(|item| self.apply(rule, item, value));
            }
            (Rule::Names { key: None, noun, names }, Expr::StringConstant(name, position)) => {
                if let Some(fault) = unknown(noun, name, names) {
                    self.report(*position, fault);
                }
            }
            (Rule::Closure(wanted), _) if let Some(arity) = value.arity.filter(|n| n != wanted) => {
                let wanted = arguments(&[*wanted].into());
                let message = format!("this closure is called with {wanted}, and takes {arity}");
                self.report(written.start_position(), Fault::input(message));
            }
            _ => {}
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
