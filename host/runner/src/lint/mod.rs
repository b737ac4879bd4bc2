//! Finds mistakes in scripts without running them. Whatever may be right is left alone.

mod calls;
mod facts;
mod findings;
mod forms;
mod literals;
mod modules;
mod program;
mod scope;
mod variables;
mod walk;

use crun_core::Fault;

use self::findings::Findings;
use self::program::Program;
use self::walk::Walker;
use crate::Api;

pub struct Linted {
    /// In the order of the files, and of the places in each.
    pub findings: Vec<Fault>,
    /// How many were read, the imported ones included.
    pub files: usize,
}

impl Api {
    /// Call it inside [`on_script_stack`](crate::on_script_stack).
    pub fn lint(&self, files: &[String]) -> Linted {
        let mut findings = Findings::default();
        let program = Program::load(self, files, &mut findings);
        Walker::new(self, &program, &mut findings).walk_all();
        Linted { findings: findings.quote(self, &program), files: program.files.len() }
    }
}
