//! Unusual scripts that are right. Each is run too, which shows that it is.

use crate::project::Project;

const TOP_LEVEL: &str = r#"
import "./m" as m;
import "./" + "m" as computed;
const STAKE = 5;
fn double(x) { x * 2 }
fn grow(by) { this += by; }
fn become_text() { this = "text"; }
fn int.squared() { this * this }
fn peek() { borrowed }
fn careful() { !is_def_var("maybe") || maybe }
fn stake() { global::STAKE }
fn from_pack() { 7 }
fn begin(x) { expect(x) }
fn either(flag) { if flag { return "text"; } simulator() }
fn uses_callers_import() { late::one() }
fn escrow(a, b, c) { a + b + c }
"#;

const MODULE: &str = r#"
import "std/token" as token;
export const RATE = 3;
let inner = 4;
export inner as outer;
fn one() { 1 }
fn drive(object) { object.go_on(1) + from_pack() + m::one() }
fn counter() { #{ next_one: || 1 } }
fn apply(pointer) { pointer.call(2) }
"#;

const TRUTHS: [&str; 29] = [
    "[1].map(double) == [2] && call(double, 1) == 2",
    r#"Fn("double").call(2) == 4 && Fn("double").curry(2).call() == 4 && Fn("abs").call(-1) == 1"#,
    "curry(|a, b| a + b, 1).call(2) == 3",
    "let x = 1; x.call(|by| this + by, 2) == 3",
    "let x = 1; x.grow(2); x == 3",
    "let x = 1; x.become_text(); x.len() == 4",
    r#"let x = 1; x = "ab"; x.len() == 2"#,
    r#"let x = 1; let change = || x = "ab"; change.call(); x.len() == 2"#,
    r#"let x = 1; let x = "ab"; { let x = 2; } x.len() == 2"#,
    "3.squared() == 9",
    "let borrowed = 1; peek!() == 1",
    "stake() == STAKE && m::RATE + m::outer == 7 && computed::one() == 1",
    "m::token::kinds([]) == []",
    "m::drive(#{ go_on: |x| x }) == 9 && m::counter().next_one() == 1",
    r#"m::apply(Fn("double")) == 4"#,
    "let object = #{ merge: || 1 }; object.other = || 2; object.merge() + object.other() == 3",
    r#"let object = #{}; for key in ["up"] { object[key + "per"] = || 1; } object.upper() == 1"#,
    "careful()",
    r#"!is_def_fn("perhaps", 0) || perhaps()"#,
    "begin(1).eq(1); let open = expect(1); open.eq(1); [1].map(|x| expect(x))[0].eq(1); true",
    "either(true).len() == 4",
    r#"import "./m" as late; uses_callers_import() == 1"#,
    "escrow(1, 2, 3) == 6",
    r#"len("ab") == "ab".len && 'a' in "a" && "a" in #{ a: 1 } && secret(2) in 1..3 && ()?.len() == ()"#,
    "let rows = [[#{ a: [1] }]]; let at = #{ i: 0 }; rows[at.i][at.i].a[at.i].abs() == 1",
    "let i = 0; do { let j = 1; i += j; } until i > 1; try { throw 1 } catch (e) { i += e; } i == 3",
    r#"on_call().deny("frozn"); expect(simulator().merge("a", "usd")).rejected("frozn"); true"#,
    "expect(track(|| ())).absent(); expect([].find(|x| x)).absent(); true",
    r#"let sim = simulator(); register(sim, "a", "usd"); type_of(sim.tag) == "i64""#,
];

#[test]
fn what_runs_lints_clean() {
    let project = Project::new();
    project.write("m.rhai", MODULE);
    // One line of the top level or of another truth must not excuse a truth by accident.
    for (index, truth) in TRUTHS.iter().enumerate() {
        let is_needed = |line: &&str| {
            let name = line.strip_prefix("fn ").and_then(|rest| rest.split('(').next());
            name.is_none_or(|name| {
                truth.contains(name.trim_start_matches("int.")) || name == "from_pack"
            })
        };
        let top_level = Vec::from_iter(TOP_LEVEL.lines().filter(is_needed)).join("\n");
        let pack = format!("{top_level}\nscenario(\"s\", || assert({{ {truth} }}));");
        project.write(&format!("packs/{index}.rhai"), pack.replace("\"./", "\"../"));
    }
    project.write("crun.toml", "");
    project.crun("").exits(0).says(&format!("{} passed", TRUTHS.len()));
    project.crun("lint").exits(0);
}
