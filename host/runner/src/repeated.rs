//! A script's function that the host calls again and again, such as an agent on each tick.

use std::path::PathBuf;

use crun_core::Result;
use foldhash::HashSet;
use rhai::{Dynamic, FnPtr};

use crate::call::Call;
use crate::callback::require_arity;
use crate::errors;
use crate::warm::Warm;

impl Call<'_> {
    /// Readies a closure of one argument for many decisions, which may compare NaN. `form` shows how
    /// to write it.
    pub fn repeated(
        &self,
        closure: FnPtr,
        form: &str,
    ) -> Result<impl FnMut(Dynamic) -> Result<Dynamic>> {
        require_arity(self.host, &closure, 1, form)?;
        let (engine, by_name) = (self.context.engine(), self.sees_as(&closure));
        let mut warm = Warm::new(self.context.global_runtime_state());
        Ok(move |argument| {
            self.host.nan.deciding(|| {
                if !by_name {
                    return self.run(&closure, [argument]);
                }
                errors::settle(self.host, engine, warm.call(engine, &closure, [argument]))
            })
        })
    }

    pub fn pack_file(&self) -> PathBuf {
        self.host.pack()
    }

    /// Whether this call stands among the same functions and imports as `closure` does.
    fn sees_as(&self, closure: &FnPtr) -> bool {
        let (files, file) = (self.host.files.borrow(), self.place().file);
        let imports = self.context.global_runtime_state().iter_imports();
        let aliases: HashSet<&str> = imports.map(|(alias, _)| alias).collect();
        let source = self.host.shared.sources.get(&file);
        files.closures.is_in_pack(closure)
            && files.pack().as_os_str() == file.as_str()
            && source.is_some_and(|source| source.matches("import").count() == aliases.len())
    }
}
