//! Definition files, as Rhai writes them and its language server reads them.

use std::any::TypeId;
use std::collections::BTreeSet;

use crun_core::Result;
use crun_core::private::PrivateText;

use super::library::Module;
use super::{Api, GETTER, is_named, registered};
use crate::engine;
use crate::language::arithmetic::EXACT_TYPES;

const NOTICE: &str = "// Written by `crun definitions`, for editors. crun never reads it.\n";

/// What Rhai's evaluator answers itself, so that nothing is registered for it.
const KEYWORDS: &str = "\
fn Fn(name: String) -> FnPtr;
fn call(function: FnPtr, ...arguments: ?) -> ?;
fn curry(function: FnPtr, ...arguments: ?) -> FnPtr;
fn is_def_fn(name: String, parameters: int) -> bool;
fn is_def_var(name: String) -> bool;
fn is_shared(variable: ?) -> bool;
fn type_of(value: ?) -> String;
";

impl Api {
    /// Each file's path and text. The language server looks for `std/token` beside the pack that
    /// imports it, so the paths are meant to start from a folder of packs.
    pub fn definitions(&self) -> Result<Vec<(String, String)>> {
        let mut files = vec![
            ("std/crun.d.rhai".into(), self.own_definitions()),
            ("std/rhai.d.rhai".into(), self.rhais_definitions()),
        ];
        let library = self.library()?;
        files.extend(library.iter().map(|module| (format!("{}.d.rhai", module.path), of(module))));
        Ok(files)
    }

    fn own_definitions(&self) -> String {
        let mut text = format!("{NOTICE}module static;\n\n");
        let types = self.catalogue.entries.iter().filter_map(|entry| self.receiver(entry));
        let types = types.chain(self.catalogue.properties.keys().copied());
        let types = types
            .chain(EXACT_TYPES)
            .chain([TypeId::of::<PrivateText>()])
            .map(|id| self.type_name(id).defined);
        for name in BTreeSet::from_iter(types).into_iter().filter(|name| *name != "?") {
            text += &format!("type {name} = ...;\n");
        }
        let defined = |id| self.type_name(id).defined;
        for entry in &self.catalogue.entries {
            let parameters = entry.parameters.iter().map(|(name, id)| (*name, defined(*id)));
            text += "\n";
            text += &comment(&self.explanation(&[entry]));
            text += &declaration(&entry.name, parameters, defined(entry.returns));
        }
        let bare = self.uncatalogued().into_iter().map(|function| {
            declaration(&function.name, function.types.iter().map(|id| ("_", defined(*id))), "?")
        });
        text.extend(BTreeSet::from_iter(bare).into_iter().map(|line| format!("\n{line}")));
        text
    }

    /// Without its `metadata` feature, Rhai knows no names for these functions' parameters.
    fn rhais_definitions(&self) -> String {
        let mut functions = registered(&engine::language(&self.host));
        functions.retain(|function| {
            is_named(&function.name)
                && function.name != engine::END_OF_TOP_LEVEL
                && !self.catalogue.withheld.contains_key(function.name.as_str())
        });
        let lines = functions.iter().map(|function| {
            declaration(&function.name, function.types.iter().map(|_| ("_", "?")), "?")
        });
        let lines = String::from_iter(BTreeSet::from_iter(lines));
        format!("{NOTICE}module static;\n\n{KEYWORDS}\n{lines}")
    }
}

fn of(module: &Module) -> String {
    let name = module.path.rsplit('/').next().unwrap_or(module.path);
    let mut text = format!("{NOTICE}{}module \"./{name}\";\n", comment(&module.doc));
    for function in &module.functions {
        let parameters = function.parameters.iter().map(|name| (name.as_str(), "?"));
        text += "\n";
        text += &comment(&function.doc);
        text += &declaration(&function.name, parameters, "?");
    }
    text
}

fn comment(doc: &str) -> String {
    doc.lines().map(|line| format!("/// {line}\n")).collect()
}

fn declaration<'a>(
    name: &str,
    parameters: impl Iterator<Item = (&'a str, &'a str)>,
    returns: &str,
) -> String {
    let parameters = Vec::from_iter(parameters.map(|(name, of_type)| format!("{name}: {of_type}")));
    format!("fn {}({}) -> {returns};\n", name.replace(GETTER, "get "), parameters.join(", "))
}
