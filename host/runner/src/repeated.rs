//! A script's function that the host calls again and again, such as an agent on each tick.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use crun_core::seed::Seed;
use crun_core::{Fault, Place, Result};
use foldhash::HashSet;
use rhai::{Dynamic, Engine, FnPtr, Map, NativeCallContext, Position, Scope};

use crate::call::Call;
use crate::callback::require_arity;
use crate::host::{Config, Host, Shared};
use crate::imports::PackFiles;
use crate::sandbox::contain;
use crate::scene::Scene;
use crate::warm::Warm;
use crate::{engine, errors};

impl Call<'_> {
    /// Readies a closure of one argument for many calls. `form` shows how to write it.
    pub fn repeated(
        &self,
        closure: FnPtr,
        form: &str,
    ) -> Result<impl FnMut(Dynamic) -> Result<Dynamic>> {
        require_arity(self.host, &closure, 1, form)?;
        let (engine, by_name) = (self.context.engine(), self.sees_as(&closure));
        let mut warm = Warm::new(self.context.global_runtime_state());
        Ok(move |argument| {
            if !by_name {
                return self.run(&closure, [argument]);
            }
            errors::settle(self.host, engine, warm.call(engine, &closure, [argument]))
        })
    }

    pub fn pack_file(&self) -> PathBuf {
        self.host.files.borrow().pack().into()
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

/// Runs a file that is not a pack, in the same sandbox, and lends `body` its function `name`.
///
/// That is a `fn` of one parameter, whose `this` is a map that lasts between calls, or a closure
/// in a top-level variable. Each call has its own operations and time, and all share the memory
/// limit. Call this inside [`on_script_stack`](crate::on_script_stack).
pub fn with_script_function<T>(
    config: Config,
    file: &str,
    name: &str,
    body: impl FnOnce(&mut dyn FnMut(Dynamic) -> Result<Dynamic>) -> Result<T>,
) -> Result<T> {
    let (library, seed) = (config.library, Seed::of_scenario(config.seed, name));
    let host = Host::new(Arc::new(Shared::new(config)));
    let engine = engine::build(&host);
    let scene = Rc::new(Scene::new(&host, seed, false));
    let run = || {
        host.enter(&scene);
        let function = load(&engine, &host, file, name)?;
        let global = engine::finish_top_level(&host, file)?;
        let context: NativeCallContext = (&engine, "", None, &global, Position::NONE).into();
        let mut this = Dynamic::from(Map::new());
        body(&mut |argument| {
            host.meter.next_step();
            let result = function.call_raw(&context, Some(&mut this), [argument]);
            for note in scene.take_notes() {
                crun_core::output::to_stderr(&format!("{}\n", note.masked.escape_debug()));
            }
            let value = errors::settle(&host, &engine, result)?;
            scene.require_finished().map(|()| value)
        })
    };
    let result = host.meter.run(file, name, || contain(run));
    host.scene.take();
    result.map_err(|mut fault| {
        host.shared.sources.quote(&mut fault, library);
        fault
    })
}

fn load(engine: &Engine, host: &Host, file: &str, name: &str) -> Result<FnPtr> {
    let files = Rc::new(PackFiles::new(file));
    host.files.replace(files.clone());
    let ast = engine::compile(engine, host, file)?;
    files.closures.add(&ast, false);
    let mut scope = Scope::new();
    errors::settle_top_level(host, engine, file, engine.run_ast_with_scope(&mut scope, &ast))?;

    let is_declared = ast.iter_functions().any(|f| f.name == name && f.params.len() == 1);
    let function = if is_declared { FnPtr::new(name).ok() } else { scope.get_value(name) };
    let function = function.filter(|found| files.closures.arity(found).is_none_or(|n| n == 1));
    function.ok_or_else(|| {
        Fault::input(format!("the script has no function `{name}` of one parameter"))
            .help(format!("write `fn {name}(tick) {{ ... }}` or `let {name} = |tick| ...;`"))
            .at(Place::new(file, 0, 0))
    })
}
