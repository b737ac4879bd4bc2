//! The API reference, in Markdown.

use std::any::TypeId;

use crun_core::Result;

use super::{Api, Entry, GETTER, Rule, distinct};

const INTRODUCTION: &str = "\
# API reference

This is every function, method and property that crun adds to [Rhai](https://rhai.rs/book/). A `value` may be of any type.
`crun definitions --reference` prints this page from the functions that the binary registers.
";

/// A longer list of names would drown the function's description.
const MOST_LISTED: usize = 12;

impl Api {
    pub fn reference(&self) -> Result<String> {
        let mut page = String::from(INTRODUCTION);
        let entries = &self.catalogue.entries;
        for chapter in distinct(entries.iter().map(|entry| entry.chapter)) {
            page += &format!("\n## {chapter}\n");
            let entries = entries.iter().filter(|entry| entry.chapter == chapter);
            let receivers = entries.clone().map(|entry| self.receiver(entry));
            for receiver in distinct([None].into_iter().chain(receivers)) {
                let own = entries.clone().filter(|entry| self.receiver(entry) == receiver);
                let own = Vec::from_iter(own);
                let rows = own.chunk_by(|a, b| a.doc == b.doc).map(|forms| {
                    let signatures = forms.iter().map(|entry| self.signature(entry));
                    row(distinct(signatures), &self.explanation(forms))
                });
                page += &table(receiver.map_or("Function", |id| self.type_name(id).plain), rows);
            }
        }
        for module in self.library()? {
            page += &format!("\n## {}\n\n{}\n", module.path, module.doc);
            let rows = module.functions.chunk_by(|a, b| a.doc == b.doc).map(|forms| {
                let signatures = forms
                    .iter()
                    .map(|form| format!("{}({})", form.name, form.parameters.join(", ")));
                row(signatures.collect(), &forms[0].doc)
            });
            page += &table("Function", rows);
        }
        Ok(page)
    }

    /// As a script would call it.
    pub(crate) fn signature(&self, entry: &Entry) -> String {
        let plain = |id| self.type_name(id).plain;
        let is_method = self.receiver(entry).is_some();
        if let Some(property) = entry.name.strip_prefix(GETTER) {
            return format!(".{property}: {}", plain(entry.returns));
        }
        let parameters = entry.parameters.iter().skip(is_method.into());
        let parameters = parameters.map(|(name, id)| format!("{name}: {}", plain(*id)));
        let (dot, parameters) = (if is_method { "." } else { "" }, Vec::from_iter(parameters));
        let call = format!("{dot}{}({})", entry.name, parameters.join(", "));
        match entry.returns == TypeId::of::<()>() {
            true => call,
            false => format!("{call} -> {}", plain(entry.returns)),
        }
    }

    /// The comment that these forms share, and then a line for each closed set of names.
    pub(super) fn explanation(&self, forms: &[&Entry]) -> String {
        let listed = |entry: &Entry, (index, rule): &(usize, Rule)| {
            let parameter = entry.parameters[*index].0;
            let (subject, names) = match rule {
                Rule::Keys(keys) => (format!("Keys of `{parameter}`"), keys),
                Rule::Names { key, names, .. } if names.len() <= MOST_LISTED => {
                    (format!("Values of `{}`", key.unwrap_or(parameter)), names)
                }
                _ => return None,
            };
            Some(format!("{subject}: `{}`.", names.join("`, `")))
        };
        let lists = forms
            .iter()
            .flat_map(|entry| entry.rules.iter().filter_map(|rule| listed(entry, rule)));
        distinct([forms[0].doc.clone()].into_iter().chain(lists)).join("\n")
    }
}

fn table(heading: &str, rows: impl Iterator<Item = String>) -> String {
    match String::from_iter(rows) {
        rows if rows.is_empty() => rows,
        rows => format!("\n| {heading} | Meaning |\n|---|---|\n{rows}"),
    }
}

fn row(signatures: Vec<String>, explanation: &str) -> String {
    let explanation = explanation.replace('|', "\\|").replace('\n', "<br>");
    format!("| `{}` | {explanation} |\n", signatures.join("`<br>`"))
}
