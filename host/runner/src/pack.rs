//! A loaded pack: its top level has run and declared its scenarios.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crun_core::{Fault, Place, Result};
use foldhash::{HashMap, HashSet};
use rhai::{
    AST, ASTNode, Dynamic, Engine, FnPtr, GlobalRuntimeState, Module, NativeCallContext, Position,
    Stmt,
};

use crate::call::Call;
use crate::host::{Host, ScriptResult};
use crate::imports::PackFiles;
use crate::isolation::{self, Copier};
use crate::warm::Warm;
use crate::{engine, errors};

/// What is known of a scenario without running it.
#[derive(Clone, Debug)]
pub struct Declaration {
    pub name: String,
    pub tags: Vec<String>,
    pub needs: Vec<String>,
    pub place: Place,
    /// Present for a campaign.
    pub campaign: Option<CampaignSize>,
}

#[derive(Clone, Copy, Debug)]
pub struct CampaignSize {
    pub runs: u64,
    pub depth: u64,
}

/// Checks what a scenario's body returns.
pub(crate) type Judge = Rc<dyn Fn(&Call, Dynamic) -> Result<()>>;

#[derive(Default)]
pub(crate) struct Declarations {
    list: Vec<Declaration>,
    bodies: Vec<Option<FnPtr>>,
    judges: HashMap<usize, Judge>,
    by_name: HashMap<String, usize>,
    copier: Copier,
}

impl Declarations {
    pub fn add(
        &mut self,
        declaration: Declaration,
        mut body: FnPtr,
        judge: Option<Judge>,
    ) -> Result<()> {
        if let Some(first) = self.by_name.insert(declaration.name.clone(), self.list.len()) {
            return Err(Fault::input(format!("two scenarios are named `{}`", declaration.name))
                .help(format!("the first is at {}", self.list[first].place)));
        }
        self.copier.isolate(body.iter_curry_mut());
        self.judges.extend(judge.map(|judge| (self.list.len(), judge)));
        self.list.push(declaration);
        self.bodies.push(Some(body));
        Ok(())
    }
}

pub(crate) struct Pack {
    pub files: Rc<PackFiles>,
    /// A scenario takes its body. A campaign copies it.
    pub bodies: RefCell<Vec<Option<FnPtr>>>,
    pub judges: HashMap<usize, Judge>,
    global: GlobalRuntimeState,
    /// False when a closure of this pack may see other imports than the top level's.
    has_one_scope: bool,
    warm: Cell<Option<Box<Warm>>>,
}

impl Pack {
    pub fn load(engine: &Engine, host: &Host, file: &str) -> Result<(Self, Vec<Declaration>)> {
        let files = Rc::new(PackFiles::new(file));
        host.files.replace(files.clone());
        let ast = engine::compile(engine, host, file)?;
        files.closures.add(&ast, false);

        host.declarations.replace(Some(Declarations::default()));
        let result = engine.run_ast(&ast);
        let Declarations { list, bodies, judges, copier, .. } =
            host.declarations.take().unwrap_or_default();
        errors::settle_top_level(host, engine, file, result)?;
        let global = engine::finish_top_level(host, file)?;
        isolation::freeze(copier.constants.into_values());

        let source = host.shared.sources.read(file)?;
        let has_one_scope = imports_are_global(&ast, &source, &global);
        Ok((
            Self {
                files,
                bodies: bodies.into(),
                judges,
                global,
                has_one_scope,
                warm: Cell::new(None),
            },
            list,
        ))
    }

    /// A context for host code that runs outside any script function.
    pub fn context<'a>(&'a self, engine: &'a Engine) -> NativeCallContext<'a> {
        (engine, "", None, &self.global, Position::NONE).into()
    }

    /// Calls one of the pack's closures from outside any script.
    pub fn call<const N: usize>(
        &self,
        engine: &Engine,
        closure: &FnPtr,
        args: [Dynamic; N],
    ) -> ScriptResult<Dynamic> {
        if !self.has_one_scope || !self.files.closures.is_in_pack(closure) {
            return closure.call_raw(&self.context(engine), None, args);
        }
        // The caches are out of the cell meanwhile, so that a panic leaves none half-built.
        let mut warm = self.warm.take().unwrap_or_else(|| Box::new(Warm::new(&self.global)));
        let result = warm.call(engine, closure, args);
        self.warm.set(Some(warm));
        result
    }

    /// The pack's own functions and closures.
    pub fn functions(&self) -> &Module {
        &self.global.lib[0]
    }
}

/// Whether every `import` stands at the top level under an alias of its own.
fn imports_are_global(ast: &AST, source: &str, global: &GlobalRuntimeState) -> bool {
    let aliases: HashSet<&str> = global.iter_imports().map(|(alias, _)| alias).collect();
    // Counting the word is far quicker than walking the tree, and settles nearly every pack.
    if memchr::memmem::find_iter(source.as_bytes(), "import").count() == aliases.len() {
        return true;
    }
    let mut imports = 0;
    ast.walk(&mut |path| {
        imports += usize::from(matches!(path.last(), Some(ASTNode::Stmt(Stmt::Import(..)))));
        true
    });
    imports == aliases.len()
}
