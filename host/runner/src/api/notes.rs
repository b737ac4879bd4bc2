//! `log`.

use crun_core::Result;
use crun_core::result::Sensitive;
use rhai::{Dynamic, Engine, Map};

use crate::host::Host;
use crate::script_fn;
use crate::value::{self, Reveal};

/// How many of a scenario's last notes the console can show.
const NOTES_KEPT: usize = 50;

pub(super) fn install(engine: &mut Engine, host: &Host) {
    script_fn! { engine, host;
        /// Writes a note into the transcript. `print` and `debug` do the same.
        anywhere "log"(host, _, note: Dynamic) => log(host, &note),
        // Otherwise this would be Rhai's logarithm, which stays as `log(x, 10.0)`.
        anywhere "log"(host, _, note: f64) => log(host, &note.into()),
    }
    let h = host.clone();
    let print = move |text: &str| log(&h, &text.into()).unwrap_or_else(|fault| h.record(fault));
    engine.on_print(print.clone()).on_debug(move |text, _, _| print(text));
}

/// What `catch` makes of one of Rhai's errors holds a path, a line and a closure's changing name.
fn caught_error_kind(value: &Dynamic) -> Option<Dynamic> {
    let map = value.read_lock::<Map>()?;
    let kind =
        map.get("error").filter(|_| map.contains_key("message") && map.contains_key("position"))?;
    kind.read_lock::<rhai::ImmutableString>()?.starts_with("Error").then(|| kind.clone())
}

fn log(host: &Host, value: &Dynamic) -> Result<()> {
    let kind = caught_error_kind(value);
    let value = kind.as_ref().unwrap_or(value);
    let text = |reveal| value::to_text(value, reveal).map(value::abridge);
    let Some(scene) = &*host.scene.borrow() else {
        let text = text(Reveal::No)?;
        if host.echoes.get() {
            crun_core::output::to_stderr(&format!("{}\n", text.escape_debug()));
        }
        return Ok(());
    };
    scene.recorder.borrow_mut().note(&value::to_json(value, Reveal::No)?)?;
    let mut notes = scene.notes.borrow_mut();
    if notes.len() == NOTES_KEPT {
        notes.pop_front();
    }
    notes.push_back(Sensitive { revealed: text(Reveal::Yes)?, masked: text(Reveal::No)? });
    Ok(())
}
