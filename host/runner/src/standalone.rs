//! A script that is no pack, such as the agent of `crun bench`.

use std::rc::Rc;
use std::sync::Arc;

use crun_core::seed::Seed;
use crun_core::{Fault, Place, Result};
use rhai::{Dynamic, Engine, FnPtr, Map, NativeCallContext, Position, Scope};

use crate::host::{Config, Host, Shared};
use crate::imports::PackFiles;
use crate::sandbox::contain;
use crate::scene::Scene;
use crate::{engine, errors};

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
            let result =
                host.nan.deciding(|| function.call_raw(&context, Some(&mut this), [argument]));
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
