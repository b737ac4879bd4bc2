//! Finds the files that a pack names, and keeps it inside its project.

use std::any::Any;
use std::cell::{OnceCell, RefCell};
use std::env;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crun_core::files::{folder_of, missing};
use crun_core::limits::IMPORT_DEPTH;
use crun_core::{Fault, Result, vocabulary};
use foldhash::HashMap;
use rhai::{Engine, GlobalRuntimeState, Module, ModuleResolver, Position, Scope};

use crate::callback::Closures;
use crate::host::{Host, ScriptResult, place};
use crate::{engine, errors, isolation};

const LIBRARY_PREFIX: &str = "std/";
const PROJECT_MARKERS: [&str; 2] = [".git", "crun.toml"];

/// What one pack has imported. Packs share no modules.
#[derive(Default)]
pub(crate) struct PackFiles {
    pack: PathBuf,
    pub closures: Closures,
    /// What domains keep for this pack, one value of each type.
    pub kept: RefCell<Vec<Rc<dyn Any>>>,
    /// The integers that the top levels gave to `secret`.
    pub secrets: RefCell<Vec<i64>>,
    project: OnceCell<PathBuf>,
    modules: RefCell<HashMap<String, Rc<Module>>>,
    /// The modules whose top level is running, outermost first.
    loading: RefCell<Vec<String>>,
}

impl PackFiles {
    pub fn new(pack: &str) -> Self {
        Self { pack: pack.into(), ..Self::default() }
    }

    pub fn pack(&self) -> &Path {
        &self.pack
    }

    pub fn beside_pack(&self, relative: &str) -> Result<PathBuf> {
        self.beside(&self.pack, relative)
    }

    /// The file that `importer` means by `import path`.
    pub fn module(&self, host: &Host, importer: &str, path: &str) -> Result<String> {
        let name = path.strip_suffix(".rhai").unwrap_or(path);
        if path.starts_with(LIBRARY_PREFIX) {
            return vocabulary::pick("module", name, host.shared.config.library)
                .map(|_| name.into());
        }
        Ok(self
            .beside(Path::new(importer), &format!("{name}.rhai"))?
            .to_string_lossy()
            .into_owned())
    }

    fn beside(&self, file: &Path, relative: &str) -> Result<PathBuf> {
        if Path::new(relative).has_root() {
            return Err(Fault::input(format!("`{relative}` is an absolute path"))
                .help("write it relative to the script"));
        }
        let path = folder_of(file).join(relative);
        crun_core::reads::note(&path);
        let real = path.canonicalize().map_err(|error| missing(&path, relative, &error))?;
        let project = self.project.get_or_init(|| project_of(&self.pack));
        if !real.starts_with(project) {
            return Err(Fault::input(format!("`{relative}` is outside the pack's project")).help(
                "a script reads only below the nearest folder with `.git` or `crun.toml`, \
                 or else below the folder that crun runs in",
            ));
        }
        if !real.is_file() {
            return Err(Fault::input(format!("`{relative}` is not a file")));
        }
        let here = env::current_dir().unwrap_or_default();
        Ok(real.strip_prefix(here).map_or_else(|_| real.clone(), Path::to_owned))
    }
}

fn project_of(pack: &Path) -> PathBuf {
    let folder = folder_of(pack).canonicalize().unwrap_or_else(|_| folder_of(pack).to_owned());
    let marked = |folder: &&Path| PROJECT_MARKERS.iter().any(|name| folder.join(name).exists());
    let project = folder.ancestors().find(marked).map(Path::to_owned);
    project.or(env::current_dir().ok().filter(|here| folder.starts_with(here))).unwrap_or(folder)
}

/// `loading` are the modules whose top level is running, outermost first.
pub(crate) fn require_loadable(loading: &[String], file: &str) -> Result<()> {
    if loading.iter().any(|other| other == file) {
        let circle = loading.join(" -> ");
        return Err(Fault::input(format!("the imports go in a circle: {circle} -> {file}")));
    }
    if loading.len() >= IMPORT_DEPTH {
        return Err(Fault::input(format!("imports nest deeper than the limit of {IMPORT_DEPTH}")));
    }
    Ok(())
}

pub(crate) struct Resolver(pub Host);

impl Resolver {
    fn import(&self, engine: &Engine, importer: &str, path: &str) -> Result<Rc<Module>> {
        let host = &self.0;
        let files = host.files.borrow().clone();
        let file = files.module(host, importer, path)?;
        if let Some(module) = files.modules.borrow().get(&file) {
            return Ok(module.clone());
        }

        require_loadable(&files.loading.borrow(), &file)?;
        files.loading.borrow_mut().push(file.clone());
        let module = self.evaluate(engine, &file);
        files.loading.borrow_mut().pop();
        let module = Rc::new(module?);
        files.modules.borrow_mut().insert(file, module.clone());
        Ok(module)
    }

    /// A module runs once however often it is imported, so its top level must not touch a
    /// scenario or declare one.
    fn evaluate(&self, engine: &Engine, file: &str) -> Result<Module> {
        let host = &self.0;
        let ast = engine::compile(engine, host, file)?;
        host.files.borrow().closures.add(&ast, true);
        let (scene, declarations) = (host.scene.take(), host.declarations.take());
        let module = Module::eval_ast_as_new(Scope::new(), &ast, engine);
        host.scene.replace(scene);
        host.declarations.replace(declarations);
        let module = errors::settle_top_level(host, engine, file, module)?;
        isolation::freeze(module.iter_var().map(|(_, value)| value.clone()));
        engine::finish_top_level(host, file)?;
        Ok(module)
    }
}

impl ModuleResolver for Resolver {
    fn resolve(
        &self,
        engine: &Engine,
        importer: Option<&str>,
        path: &str,
        position: Position,
    ) -> ScriptResult<Rc<Module>> {
        let importer = importer.unwrap_or_default();
        self.import(engine, importer, path)
            .map_err(|fault| self.0.halt(fault.at(place(importer, position))))
    }

    fn resolve_raw(
        &self,
        engine: &Engine,
        global: &mut GlobalRuntimeState,
        _: &mut Scope,
        path: &str,
        position: Position,
    ) -> ScriptResult<Rc<Module>> {
        self.resolve(engine, global.lib.last().and_then(|lib| lib.id()), path, position)
    }
}
