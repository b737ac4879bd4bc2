//! Runs what was typed at the prompt, among the paused scenario's variables, functions and imports.

use crun_core::{Name, Result};
use rhai::{Caches, Dynamic, EvalContext, Expr, GlobalRuntimeState, Position, Scope, StmtBlock};

use crate::call::Call;
use crate::language::LastValue;
use crate::sandbox::contain;
use crate::{engine, errors};

const FILE: &str = "<prompt>";

#[derive(Default)]
pub(super) struct Evaluator {
    /// The pack's, with what the prompt has imported and defined since.
    pub global: Option<GlobalRuntimeState>,
    /// Declared at the prompt.
    pub variables: Vec<(Name, Dynamic)>,
}

impl Evaluator {
    /// `visible` are copies, so they are made constant: a change to one would have no effect.
    pub fn evaluate(
        &mut self,
        call: &Call,
        text: &str,
        visible: Vec<(Name, Dynamic)>,
    ) -> Result<Dynamic> {
        let engine = call.context.engine();
        let global = self.global.get_or_insert_with(|| call.context.global_runtime_state().clone());
        let mut ast = engine::parse_text(engine, call.host, FILE, text)?;
        ast = call.host.placement.add_guards(ast, LastValue::Used);
        ast.set_source(FILE);

        let mut scope = Scope::new();
        let constants = global.constants.iter().flat_map(|all| all.borrow().clone());
        for (name, value) in
            constants.map(|(name, value)| (name.as_str().into(), value)).chain(visible)
        {
            scope.push_constant_dynamic(name.as_str(), value.flatten());
        }
        let borrowed = scope.len();
        for (name, value) in self.variables.drain(..) {
            scope.push_dynamic(name.as_str(), value);
        }

        global.lib.push(ast.shared_lib().clone());
        (global.level, global.scope_level, global.always_search_scope) = (0, 1, true);
        let block =
            StmtBlock::new(ast.statements().iter().cloned(), Position::NONE, Position::NONE);
        let (block, mut caches) = (Expr::Stmt(block.into()), Caches::new());
        let result = off_the_record(call, || {
            let mut context = EvalContext::new(engine, global, &mut caches, &mut scope, None);
            let result = context.eval_expression_tree_raw(&(&block).into(), false);
            errors::settle(call.host, engine, result)
        });
        let declared = scope.iter_raw().skip(borrowed);
        self.variables.extend(declared.map(|(name, _, value)| (name.into(), value.clone())));
        result.map(Dynamic::flatten)
    }
}

/// Keeps `run` out of the scenario's verdict: its checks do not count, its refusals need not be
/// read, its hooks need not fire, and it takes none of the scenario's random numbers.
fn off_the_record(call: &Call, run: impl FnOnce() -> Result<Dynamic>) -> Result<Dynamic> {
    let scene = call.scene;
    let (checks, rng) = (scene.checks.get(), scene.rng.borrow().clone());
    let (unfinished, mut unread) = (scene.unfinished.take(), scene.unread.take());
    unread.retain(|refusal| !refusal.was_read());
    let (hooks, watching) = (scene.hook_handles.borrow().len(), scene.watching.replace(true));

    call.host.meter.refill();
    let result = contain(run);

    unread.iter().for_each(|refusal| refusal.forget_reading());
    scene.hook_handles.borrow()[hooks..].iter().for_each(|hook| hook.excuse());
    scene.checks.set(checks);
    scene.watching.set(watching);
    scene.rng.replace(rng);
    scene.unfinished.replace(unfinished);
    scene.unread.replace(unread);
    result
}
