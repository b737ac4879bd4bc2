//! Says what one of Rhai's errors means, with a suggestion.

use std::any::{TypeId, type_name};

use crun_core::limits::{CALL_DEPTH, EXPRESSION_DEPTH};
use crun_core::private::{MARKER, Private, PrivateText};
use crun_core::{Fault, vocabulary};
use rhai::{Dynamic, Engine, EvalAltResult, ParseError, ParseErrorType};

use crate::catalogue::types;
use crate::host::{Host, place};
use crate::value::{self, Big, Dec, Reveal};

pub(crate) fn syntax(file: &str, error: &ParseError) -> Fault {
    let fault = match error.err_type() {
        ParseErrorType::ExprTooDeep => Fault::input(format!(
            "the expression nests deeper than the limit of {EXPRESSION_DEPTH}"
        )),
        cause => Fault::input(format!("syntax error: {cause}")),
    };
    fault.at(place(file, error.position()))
}

pub(super) fn describe(
    host: &Host,
    engine: &Engine,
    file: &str,
    mut cause: EvalAltResult,
) -> Fault {
    use EvalAltResult as E;
    let source = host.shared.sources.get(file).unwrap_or_default();
    let misspelt = |what: &str, name: &str| {
        let fault = Fault::input(format!("unknown {what} `{name}`"));
        let sources =
            if name.contains("::") { host.shared.sources.all() } else { vec![source.clone()] };
        let name = name.rsplit("::").next().unwrap_or(name);
        let others = sources.iter().flat_map(|text| words(text)).filter(|word| *word != name);
        match vocabulary::nearest(name, others) {
            Some(word) => fault.help(format!("did you mean `{word}`?")),
            None => fault,
        }
    };
    match cause.clear_position() {
        E::ErrorRuntime(thrown, _) => {
            let text =
                value::to_text(thrown, Reveal::No).unwrap_or_else(|fault| fault.message.clone());
            Fault::failed(format!("the script threw: {text}"))
        }
        E::ErrorStackOverflow(_) => {
            Fault::input(format!("calls nest deeper than the limit of {CALL_DEPTH} levels"))
                .help("look for an endless recursion")
        }
        E::ErrorFunctionNotFound(signature, _) => missing_function(host, engine, signature),
        E::ErrorVariableNotFound(name, _) if source.contains(&format!("const {name} ")) => {
            hidden_constant(name)
        }
        E::ErrorVariableNotFound(name, _) => misspelt("variable", name),
        E::ErrorPropertyNotFound(name, _) => misspelt("property", name),
        E::ErrorModuleNotFound(name, _) => misspelt("module", name),
        E::ErrorDataRace(..) => {
            Fault::input("a closure uses a variable whose method is still running").help(
                "a hook or an invariant runs inside the operation; give the simulator a variable \
                 of its own (`let sim = world.sim;`) before the closure is made, and call that",
            )
        }
        E::ErrorAssignmentToConstant(name, _) => {
            Fault::input(format!("cannot change `{name}`, which is constant here")).help(
                "besides a `const`, these are constant: what a constant's or a module's closure \
                 captured, and a simulator once a hook or an invariant has captured it",
            )
        }
        E::ErrorArithmetic(message, _) if message.contains("overflow") => {
            Fault::input(message.as_str()).help("an integer has 64 bits; `big(x)` has more")
        }
        other => Fault::input(with_plain_types(&other.to_string())),
    }
}

fn with_plain_types(message: &str) -> String {
    let types = [
        (type_name::<PrivateText>(), "private text"),
        (type_name::<Private>(), "a private number"),
        (type_name::<Big>(), "a big"),
        (type_name::<Dec>(), "a dec"),
    ];
    types.iter().fold(message.into(), |message, (rust, plain)| message.replace(rust, plain))
}

pub(crate) fn hidden_constant(name: &str) -> Fault {
    Fault::input(format!("`{name}` is not visible here"))
        .help(format!("inside `fn`, write a top-level constant as `global::{name}`"))
}

/// Rhai asks this whenever a call fails. A misspelt function, or a call that fits no form of one
/// of crun's, goes on record, where no function of Rhai's can drop it. Any other error is left as it is.
pub(crate) fn refuse_misspelt_call(
    host: &Host,
    name: &str,
    arguments: &[&mut Dynamic],
    engine: &Engine,
) {
    let rhais_own = host.function_names.get_or_init(|| {
        Engine::new()
            .collect_fn_metadata(None, |info| Some(info.metadata.name.to_string()), true)
            .into_iter()
            .collect()
    });
    if host.has_fault() || !rhai::is_valid_identifier(name) || rhais_own.contains(name) {
        return;
    }
    let declaration = format!("fn {name}(");
    if !host.shared.sources.all().iter().any(|source| source.contains(&declaration)) {
        let types: Vec<&str> =
            arguments.iter().map(|argument| engine.map_type_name(argument.type_name())).collect();
        host.record(missing_function(host, engine, &format!("{name} ({})", types.join(", "))));
    }
}

fn words(source: &str) -> impl Iterator<Item = &str> {
    source.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| word.len() > 2)
}

/// `signature` is Rhai's: the name, then the argument types in brackets.
fn missing_function(host: &Host, engine: &Engine, signature: &str) -> Fault {
    let Some((path, arguments)) = signature.split_once(" (") else {
        return Fault::input(with_plain_types(signature));
    };
    let name = path.rsplit("::").next().unwrap_or(path);
    let arguments = arguments.replace("&str | ImmutableString | String", "string");
    let arguments =
        arguments.replace(MARKER, "private text").replace("i64", "integer").replace("f64", "float");
    if name.starts_with("anon$") {
        return Fault::input("a closure was called with the wrong number of arguments");
    }
    let mismatch = Fault::input(format!("no form of `{path}` takes ({arguments}"));
    if !rhai::is_valid_identifier(name) {
        return mismatch;
    }

    let sources = host.shared.sources.all();
    let mut forms: Vec<String> = sources
        .iter()
        .flat_map(|text| text.split("fn ").skip(1))
        .filter_map(|rest| Some(rest.lines().next()?.split_inclusive(')').next()?.to_owned()))
        .collect();
    if path == name {
        let form = |info: rhai::FuncInfo| {
            let types = info.metadata.param_types.iter().map(|id| parameter_name(host, *id));
            Some(format!("{}({})", info.metadata.name, types.collect::<Vec<_>>().join(", ")))
        };
        forms.extend(engine.collect_fn_metadata(None, form, true));
    }
    forms.sort();
    forms.dedup();
    fn name_of(form: &str) -> &str {
        form.split('(').next().unwrap_or(form).trim()
    }
    let same_name: Vec<&str> =
        forms.iter().map(String::as_str).filter(|form| name_of(form) == name).take(6).collect();
    if same_name.is_empty() {
        let names = forms.iter().map(|form| name_of(form));
        let mut fault =
            vocabulary::unknown("function", name, names.filter(|n| rhai::is_valid_identifier(n)));
        fault.message = format!("unknown function `{path}`");
        if sources.iter().any(|text| text.contains(&format!("let {name} = |"))) {
            fault.help = Some(how_to_call(name));
        }
        return fault;
    }
    let is_exact = arguments.split([',', ' ', ')']).any(|given| matches!(given, "big" | "dec"));
    let conversion =
        if is_exact { "; an exact number has `.to_int()` and `.to_float()`" } else { "" };
    mismatch.help(format!("it is defined as: {}{conversion}", same_name.join(", ")))
}

fn parameter_name(host: &Host, id: TypeId) -> &'static str {
    let systems = host.systems.borrow();
    let system = systems.iter().find(|system| system.id == id).map(|system| system.name);
    system.unwrap_or_else(|| types::built_in(id).unwrap_or(types::OTHER).plain)
}

/// For a variable that is called as a function is.
pub(crate) fn how_to_call(variable: &str) -> String {
    format!("a closure is called as `{variable}.call(...)`")
}
