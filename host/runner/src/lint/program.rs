//! The files to lint, with all that they import, each parsed once.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use crun_core::Result;
use crun_core::files::identity;
use foldhash::{HashMap, HashSet};
use rhai::{AST, Position};

use super::facts::Facts;
use super::findings::Findings;
use crate::imports::{PackFiles, require_loadable};
use crate::{Api, engine};

pub(super) struct File {
    pub name: String,
    /// `None` if it cannot be read or parsed.
    pub ast: Option<AST>,
    pub facts: Facts,
    importers: Vec<usize>,
    callers: OnceCell<Vec<usize>>,
    relatives: OnceCell<Vec<usize>>,
}

#[derive(Default)]
pub(super) struct Program {
    pub files: Vec<File>,
}

impl Program {
    pub fn load(api: &Api, packs: &[String], findings: &mut Findings) -> Self {
        let (program, indices) = (Self::default(), HashMap::default());
        let mut loader = Loader { api, findings, program, indices, due: Vec::new() };
        for pack in packs {
            let sandbox = PackFiles::new(pack);
            let (index, is_new) = loader.open(pack);
            loader.due.extend(is_new.then_some(index));
            while let Some(index) = loader.due.pop() {
                loader.follow(&sandbox, &mut vec![index]);
            }
        }
        loader.program
    }

    /// The file and those that import it. A function sees its callers' functions and imports.
    pub fn callers(&self, file: usize) -> impl Iterator<Item = &Facts> {
        self.caller_indices(file).iter().map(|index| &self.files[*index].facts)
    }

    /// The files from which a value can reach this one.
    pub fn relatives(&self, file: usize) -> impl Iterator<Item = &Facts> {
        let imported = |file: &File| file.facts.imports.iter().filter_map(|it| it.file).collect();
        let relatives = || self.reach(self.caller_indices(file), imported);
        self.files[file].relatives.get_or_init(relatives).iter().map(|at| &self.files[*at].facts)
    }

    fn caller_indices(&self, file: usize) -> &[usize] {
        self.files[file].callers.get_or_init(|| self.reach(&[file], |file| file.importers.clone()))
    }

    fn reach(&self, start: &[usize], next: impl Fn(&File) -> Vec<usize>) -> Vec<usize> {
        let (mut reached, mut seen) = (start.to_vec(), HashSet::from_iter(start.iter().copied()));
        let mut done = 0;
        while let Some(index) = reached.get(done) {
            let more = next(&self.files[*index]);
            reached.extend(more.into_iter().filter(|index| seen.insert(*index)));
            done += 1;
        }
        reached
    }
}

struct Loader<'a> {
    api: &'a Api,
    findings: &'a mut Findings,
    program: Program,
    indices: HashMap<PathBuf, usize>,
    /// The files whose imports have yet to be followed.
    due: Vec<usize>,
}

impl Loader<'_> {
    /// With whether the file is new.
    fn open(&mut self, name: &str) -> (usize, bool) {
        let (Api { engine, host, .. }, files) = (self.api, &mut self.program.files);
        let is_library = host.shared.config.library.iter().any(|(path, _)| *path == name);
        let key = if is_library { name.into() } else { identity(Path::new(name)) };
        let index = *self.indices.entry(key).or_insert(files.len());
        if index < files.len() {
            return (index, false);
        }
        let ast = engine::parse(engine, host, name);
        let ast = ast.map_err(|fault| self.findings.add(index, Position::NONE, fault)).ok();
        files.push(File {
            name: name.into(),
            facts: ast.as_ref().map(Facts::of).unwrap_or_default(),
            ast,
            importers: Vec::new(),
            callers: OnceCell::new(),
            relatives: OnceCell::new(),
        });
        (index, true)
    }

    /// Follows the imports of the last of `chain`, in which each file's top level imports the next.
    fn follow(&mut self, sandbox: &PackFiles, chain: &mut Vec<usize>) {
        let Some(&importer) = chain.last() else { return };
        for number in 0..self.program.files[importer].facts.imports.len() {
            if let Err(fault) = self.import(sandbox, chain, importer, number) {
                let position = self.program.files[importer].facts.imports[number].position;
                self.findings.add(importer, position, fault);
            }
        }
    }

    fn import(
        &mut self,
        sandbox: &PackFiles,
        chain: &mut Vec<usize>,
        importer: usize,
        number: usize,
    ) -> Result<()> {
        let file = &self.program.files[importer];
        let import = &file.facts.imports[number];
        let (Some(path), is_top_level) = (&import.path, import.is_top_level) else { return Ok(()) };
        let (index, is_new) = self.open(&sandbox.module(&self.api.host, &file.name, path)?);

        let files = &mut self.program.files;
        files[importer].facts.imports[number].file = files[index].ast.as_ref().map(|_| index);
        files[index].importers.push(importer);
        if !is_top_level {
            self.due.extend(is_new.then_some(index));
            return Ok(());
        }
        // The pack itself is no level of nesting.
        let loading = &chain[usize::from(chain[0] != index)..];
        let loading = Vec::from_iter(loading.iter().map(|index| files[*index].name.clone()));
        require_loadable(&loading, &files[index].name)?;
        if is_new {
            chain.push(index);
            self.follow(sandbox, chain);
            chain.pop();
        }
        Ok(())
    }
}
