//! The options that describe a price file, in a pack, `bench` and `serve`.

use super::bench::address_in;
use super::project;
use crate::arena::Server;

const FRENCH: &str = "Jour;Clôture;Moyenne\n02.06.2025;1,000;4,000\n03.06.2025;2,000;3,000\n";
const OPTIONS: &str = "--time Jour --close Clôture --decimal ,";

#[test]
fn a_pack_reads_one_file_in_each_way_that_it_names() {
    let pack = r#"scenario("s", || {
        let prices = |close, mark| {
            let seen = [];
            market("fr.csv", #{ time: "Jour", close: close, decimal: mark }).run(|tick| { seen.push(tick.price); hold() });
            seen
        };
        expect(prices.call("Clôture", ",")).eq([1.0, 2.0]);
        expect(prices.call("Clôture", ".")).eq([1000.0, 2000.0]);
        expect(prices.call(3, ",")).eq([4.0, 3.0]);
    });"#;
    let project = project();
    project.write("fr.csv", FRENCH).write("p.rhai", pack).crun("p.rhai").exits(0);
    project.edit("p.rhai", "fr.csv", "choppy-range").crun("p.rhai").exits(2).says("describe a CSV");
}

#[test]
fn bench_and_serve_take_the_same_options_and_ignore_none() {
    let project = project();
    let bench = |options: &str| project.crun(&format!("bench --agent swing.rhai {options}"));
    project.write("fr.csv", FRENCH);
    bench("-s fr.csv").exits(2).says("`Jour`, `Clôture`, `Moyenne`").says("--close");
    bench(&format!("-s fr.csv,choppy-range {OPTIONS}")).exits(0).says("+99.");
    bench(&format!("-s choppy-range {OPTIONS}")).exits(2).says("describe a CSV");
    bench("-s three.csv --decimal comma").exits(2).says("decimal mark");

    let allowed = format!("1:{}", address_in(&project.crun("bench --credentials")));
    let options =
        ["--allow", &allowed, "--scenario", "fr.csv"].into_iter().chain(OPTIONS.split(' '));
    let server = Server::start(&project, &options.collect::<Vec<_>>());
    let remote = format!("-s fr.csv --mcp-url http://{}/v1", server.address);
    bench(&remote).exits(0).says("+99.");
    bench(&format!("{remote} {OPTIONS}")).exits(2).says("to `crun serve`");
}
