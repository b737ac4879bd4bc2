//! Calls closures by name. Called through its pointer, a closure starts with empty caches.

use rhai::{Caches, Dynamic, Engine, EvalContext, FnPtr, GlobalRuntimeState, Scope};
use smallvec::SmallVec;

use crate::host::ScriptResult;

/// What Rhai would build anew for each call of a closure: above all, its function look-ups.
pub(crate) struct Warm {
    global: GlobalRuntimeState,
    caches: Caches,
    scope: Scope<'static>,
}

impl Warm {
    pub fn new(global: &GlobalRuntimeState) -> Self {
        Self { global: global.clone(), caches: Caches::new(), scope: Scope::new() }
    }

    #[inline]
    pub fn call<const N: usize>(
        &mut self,
        engine: &Engine,
        closure: &FnPtr,
        args: [Dynamic; N],
    ) -> ScriptResult<Dynamic> {
        let mut values: SmallVec<Dynamic, 6> = closure.iter_curry().cloned().chain(args).collect();
        let mut values: SmallVec<&mut Dynamic, 6> = values.iter_mut().collect();
        let Self { global, caches, scope } = self;
        let mut context = EvalContext::new(engine, global, caches, scope, None);
        context.call_fn_raw(closure.fn_name(), false, false, &mut values)
    }
}
