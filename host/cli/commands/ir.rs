//! `crun ir`

use crun_core::Result;
use crun_core::result::{Ending, IR_FILE, Keep};
use crun_report::Exit;

use crate::Crun;
use crate::options::{Engine, RunOptions, Selection};
use crate::outputs::stdout;
use crate::session::Session;

/// A script decides as it runs, so its document comes from running it. Standard output holds
/// nothing else.
pub fn execute(
    crun: Crun,
    selection: &Selection,
    engine: &Engine,
    services: &[(String, String)],
) -> Result<Exit> {
    let run_options = RunOptions { services: services.into(), ..RunOptions::default() };
    let mut session = Session::silent(crun, engine, &run_options)?;
    session.keep = Keep::OnlyIr;
    session.console.use_stderr();
    let (suite, mut jobs) = match session.survey(selection, false) {
        Ok(Some(chosen)) => chosen,
        nothing => return Ok(session.finish(nothing.map(drop))),
    };
    jobs.retain(|job| suite.packs[job.pack].scenarios[job.scenario].campaign.is_none());
    let (console, mut documents, mut gravest) = (&mut session.console, 0, None);
    let ended = suite.run(&jobs, run_options.thread_count(), |_, result, _| {
        if let Ending::Stopped(failure) = &result.ending {
            let (name, why) = (&result.name, &failure.stored);
            console.line(&format!("`{name}` stopped, so it has no document: {why}"));
            gravest = gravest.max(Some(failure.stored.kind));
        } else if let Some(ir) = result.attachment(IR_FILE) {
            documents += 1;
            // The same JSON, without what would be a command to GitHub's runner.
            stdout::print(format!("{}\n", ir.content).replace("##[", r"##\u005b").as_bytes())?;
        }
        Ok(())
    });
    console.flush();
    ended?.map_or(Ok(()), Err)?;
    if gravest.is_none() && documents == 0 {
        console.line("no chosen scenario has a `world`, so none has a document");
        console.flush();
        return Ok(Exit::NothingRan);
    }
    Ok(gravest.map_or(Exit::Passed, Exit::from))
}
