//! Builds the Rhai engine that packs run on.

use crun_core::files::blame_typography;
use crun_core::limits::{CALL_DEPTH, EXPRESSION_DEPTH};
use crun_core::{Fault, Place, Result};
use rhai::{AST, Engine, GlobalRuntimeState, NativeCallContext};

use crate::host::Host;
use crate::imports::Resolver;
use crate::language::{self, LastValue, operators};
use crate::{Catalogue, api, errors, isolation, sandbox};

/// A call to this is appended to every file.
pub(crate) const END_OF_TOP_LEVEL: &str = "crun_end_of_top_level";

pub(crate) fn build(host: &Host) -> Engine {
    let mut engine = language(host);
    api::install(&mut engine, host);
    for domain in &host.shared.config.domains {
        host.describe(Catalogue::end_chapter);
        domain.install(&mut engine, host);
    }
    engine
}

/// Rhai as crun speaks it, with none of crun's functions.
pub(crate) fn language(host: &Host) -> Engine {
    let mut engine = Engine::new();
    engine
        // Interning scans its whole table for each new string once the table is full.
        .set_max_strings_interned(0)
        .set_fail_on_invalid_map_property(true)
        .set_max_expr_depths(EXPRESSION_DEPTH, EXPRESSION_DEPTH)
        .set_max_call_levels(CALL_DEPTH)
        .set_module_resolver(Resolver(host.clone()));

    let parsing = host.clone();
    // Marked deprecated only to say that it may change; the manifest pins Rhai's minor version.
    #[allow(deprecated)]
    engine.on_parse_token(move |token, position, _| {
        parsing.placement.see(&token);
        operators::make_strict(parsing.literals.refuse_inexact(token, position))
    });
    let ended = host.clone();
    engine.register_fn(END_OF_TOP_LEVEL, move |context: NativeCallContext| {
        ended.top_level.replace(Some(context.global_runtime_state().clone()));
    });

    let missing = host.clone();
    #[allow(deprecated)]
    engine.on_missing_function(move |name, arguments, _, context| {
        errors::refuse_misspelt_call(&missing, name, arguments, context.engine());
        Ok(None)
    });

    sandbox::install(&mut engine, host);
    language::install(&mut engine, host);
    engine
}

/// Compiles a pack or a module. After running it, call [`finish_top_level`].
pub(crate) fn compile(engine: &Engine, host: &Host, file: &str) -> Result<AST> {
    let mut ast = host.placement.add_guards(parse(engine, host, file)?, LastValue::Dropped);
    if host.debugger.get().is_some() {
        ast = crate::debugging::marked(&ast);
    }
    let end = engine.compile(format!("{END_OF_TOP_LEVEL}()"));
    ast.combine(end.map_err(|error| errors::syntax(file, &error))?).set_source(file);
    Ok(ast)
}

/// The file as it is written.
pub(crate) fn parse(engine: &Engine, host: &Host, file: &str) -> Result<AST> {
    parse_text(engine, host, file, &host.shared.sources.read(file)?)
}

pub(crate) fn parse_text(engine: &Engine, host: &Host, file: &str, source: &str) -> Result<AST> {
    sandbox::refuse_open_comment(file, source)?;
    host.literals.prepare(source);
    host.placement.reset();
    engine.compile(source).map_err(|error| blame_typography(errors::syntax(file, &error), source))
}

/// The imports and constants that the top level left, which Rhai shows only to a running script.
pub(crate) fn finish_top_level(host: &Host, file: &str) -> Result<GlobalRuntimeState> {
    let mut global = host.top_level.take().ok_or_else(|| {
        Fault::input("`return` at the top level would leave out the rest of the file")
            .at(Place::new(file, 0, 0))
    })?;
    global.level = 0;
    if let Some(constants) = &global.constants {
        isolation::freeze(constants.borrow().values().cloned());
    }
    Ok(global)
}
