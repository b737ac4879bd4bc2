//! The public functions of the modules behind `std/...`, with their comments.

use crun_core::Result;
use rhai::FnAccess;

use super::Api;
use crate::engine;

pub(super) struct Module {
    pub path: &'static str,
    pub doc: String,
    pub functions: Vec<Function>,
}

pub(super) struct Function {
    pub name: String,
    pub parameters: Vec<String>,
    pub doc: String,
}

impl Api {
    pub(super) fn library(&self) -> Result<Vec<Module>> {
        let library = self.host.shared.config.library.iter();
        library.map(|(path, source)| self.module(path, source)).collect()
    }

    /// Rhai keeps comments only with its `metadata` feature, so they are read from the text.
    fn module(&self, path: &'static str, source: &str) -> Result<Module> {
        let ast = engine::parse(&self.engine, &self.host, path)?;
        let mut declared = Vec::from_iter(ast.iter_fn_def().filter(|function| {
            function.access == FnAccess::Public && rhai::is_valid_identifier(&function.name)
        }));
        declared.sort_by_key(|function| function.body.start_position());

        let lines = Vec::from_iter(source.lines());
        let mut functions = Vec::<Function>::new();
        for function in declared {
            let above = &lines[..function.body.start_position().line().unwrap_or(1) - 1];
            let length = above.iter().rev().take_while(|line| line.starts_with("///")).count();
            let doc = match functions.last() {
                Some(last) if length == 0 && last.name == function.name.as_str() => {
                    last.doc.clone()
                }
                _ => comment(&above[above.len() - length..]),
            };
            let parameters = function.params.iter().map(ToString::to_string).collect();
            functions.push(Function { name: function.name.to_string(), parameters, doc });
        }
        Ok(Module { path, doc: comment(&lines), functions })
    }
}

/// The comment with which `lines` begin, as one line.
fn comment(lines: &[&str]) -> String {
    let lines = lines.iter().take_while(|line| line.starts_with("//"));
    Vec::from_iter(lines.map(|line| line.trim_start_matches('/').trim())).join(" ")
}
