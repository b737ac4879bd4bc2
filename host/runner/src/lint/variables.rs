//! Judges a name that stands alone.

use rhai::{Dynamic, ImmutableString, Position};

use super::scope::Known;
use super::walk::Walker;
use crate::errors;

impl Walker<'_> {
    pub fn variable(&mut self, name: &ImmutableString, position: Position) -> Known {
        if let Some(value) = self.scope.variables.get(name) {
            return value.clone();
        }
        let mut callers = self.program.callers(self.scope.file);
        // A function's name stands for a pointer to it.
        if self.scope.is_open
            || callers.any(|facts| facts.functions.contains_key(name))
            || self.any_relative(|facts| facts.probed.contains(name))
            || self.is_domains_constant(name)
        {
            return Known::default();
        }
        let (facts, is_function) = (self.facts(), self.scope.is_function);
        let fault = if is_function && facts.constants.contains(name) {
            errors::hidden_constant(name)
        } else if is_function && facts.variables.contains(name) {
            errors::hidden_constant(name).help(format!(
                "pass it as an argument, or make it a `const` and write `global::{name}`"
            ))
        } else {
            let names = self.scope.variables.names().chain(facts.function_names());
            self.findings.unknown("variable", name, names)
        };
        self.report(position, fault)
    }

    /// Rhai lists no such constants, but it will look one up.
    pub fn is_domains_constant(&self, path: &str) -> bool {
        self.api.host.meter.refill();
        self.api.engine.eval_expression::<Dynamic>(path).is_ok()
    }
}
