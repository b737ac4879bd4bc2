//! `crun list`

use crun_core::Result;
use crun_report::{Exit, count};

use crate::Crun;
use crate::options::{Engine, RunOptions, Selection};
use crate::session::Session;

pub fn execute(crun: Crun, selection: &Selection, engine: &Engine) -> Result<Exit> {
    let run_options = RunOptions::default();
    let mut session = Session::new(crun, engine, &run_options)?;
    let (suite, jobs) = match session.survey(selection, true) {
        Ok(Some(chosen)) => chosen,
        nothing => return Ok(session.finish(nothing.map(drop))),
    };
    for job in &jobs {
        let pack = &suite.packs[job.pack];
        let scenario = &pack.scenarios[job.scenario];
        let mut line = format!("{}:{}: {}", pack.file, scenario.place.line, scenario.name);
        for (label, names) in [("tags", &scenario.tags), ("needs", &scenario.needs)] {
            if !names.is_empty() {
                line += &format!(" [{label}: {}]", names.join(", "));
            }
        }
        if let Some(size) = scenario.campaign {
            line += &format!(
                " [campaign: {} of {}]",
                count(size.runs as usize, "run"),
                count(size.depth as usize, "step")
            );
        }
        session.console.line(&line);
    }
    session.console.line(&count(jobs.len(), "scenario"));
    session.console.flush();
    Ok(Exit::Passed)
}
