//! Scenarios from files: candles, and Crucible folders.

use std::fs;

use crun_core::Result;
use crun_market::{PriceFormat, Scenario, json};

use crate::scenario;

const CLEAN: &str = "time,open,high,low,close,volume
2024-03-12 00:00:00,1000.5,1300,900,1200.25,7
2024-03-13 00:00:00,1200.25,1300,900,1100,8
";

pub fn candles(bytes: impl AsRef<[u8]>) -> Result<Scenario> {
    candles_as(bytes, &PriceFormat::default())
}

pub fn candles_as(bytes: impl AsRef<[u8]>, format: &PriceFormat) -> Result<Scenario> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("my prices.csv"), bytes).unwrap();
    crun_market::read(&folder.path().join("my prices.csv"), format)
}

fn points(scenario: &Scenario) -> Vec<(String, f64, f64)> {
    scenario.ticks().iter().map(|tick| (tick.ts.to_string(), tick.mid, tick.last)).collect()
}

#[test]
fn candles_read_alike_however_they_are_saved() {
    let expected = [
        ("2024-03-12T00:00:00.000Z".into(), 1100.375, 1200.25),
        ("2024-03-13T00:00:00.000Z".into(), 1150.125, 1100.0),
    ];
    let utf16 = "\u{feff}".encode_utf16().chain(CLEAN.encode_utf16()).flat_map(u16::to_le_bytes);
    assert_eq!(points(&candles(utf16.collect::<Vec<_>>()).unwrap()), expected);
    for text in [
        CLEAN,
        &format!("\u{feff}{}\r\n,,,\r\n", CLEAN.replace('\n', "\r\n")),
        &format!("sep=,\nMy export, with a title\n\n{}", CLEAN.replace('\n', "\r")),
        "1710201600000,1000.5,1300,900,1200.25,7,0,1\n1710288000000,1200.25,1300,900,1100,8,0,1",
        "unix,date,symbol,open,close\n1710288000,x,A,1200.25,1100\n1710201600,x,A,1000.5,1200.25",
        "Open time,Open,Close,Close time\n1710201600000000,1000.5,1200.25,1\n1710288000000000,1200.25,1100,2",
        "Date;Open;Close\n12.03.2024;1.000,50 €;1.200,25 €\n13.03.2024;1.200,25 €;1.100,00 €",
        "Date,Close/Last,Open\n03/13/2024,\"$1,100.00\",$1200.25\n3/12/24,$1200.25,$1000.50",
        "Date,Price,Open\n\"Mar 12, 2024\",1200.25,1000.5\n\"Mar 13, 2024\",1100,1200.25",
        "Date\tOpen\tClose\n12/03/2024 12:00 AM\t1000.5\t1200.25\n13/03/2024 00:00\t1200.25\t1100",
        "<DATE>\t<TIME>\t<OPEN>\t<CLOSE>\n2024.03.12\t00:00\t1000.5\t1200.25\n2024.03.13\t00:00\t1200.25\t1100",
        "Price,Close,Open\nTicker,A,A\nDate,,\n2024-03-11 19:00:00-05:00,1200.25,1000.5\n2024-03-13,1100,1200.25",
        &format!("```csv\n{}```\n", CLEAN.replace("volume\n", "volume\nUTC,$,$,$,$,units\n")),
        "date,open,close\n45363,1000.5,1200.25\n20240313,1200.25,1100",
    ] {
        let read = candles(text).unwrap_or_else(|fault| panic!("{fault} in\n{text}"));
        assert_eq!((read.id(), points(&read)), ("my-prices.csv", expected.to_vec()), "{text}");
    }
}

#[test]
fn doubtful_candles_are_refused_with_the_cause_and_the_line() {
    for (text, line, cause) in [
        ("date,close\n01/02/2024,5\n02/02/2024,6", 2, "`01/02/2024` may have its day or its month"),
        ("date;close\n2024-01-01;1,234\n2024-01-02;1,250", 2, "`1,234` may have a decimal mark"),
        ("date,close\n2024-01-01,1,234.5", 2, "more cells than the header"),
        ("date,close\r\n2024-01-01,5\r\n\r\n2024-01-02,null", 4, "`null` is not a price"),
        ("date,close\n2024-01-01,5\n2024-01-02,-5", 3, "`-5` is not a price"),
        ("date,close\n2024-01-01,5\n2024-01-02,NaN", 3, "`NaN` is not a price"),
        ("date,close\n2024-01-01,5\nnone,gone\n2024-01-03,6", 3, "`none` is not a time"),
        ("date,close\nN/A,N/A\n2024-01-03,6", 2, "`N/A` is not a time"),
        ("date,close\n2024-01-01,5\nTotal,5", 3, "`Total` is not a time"),
        ("date,close\n2024-01-01,5\n2024-01-01,6", 3, "repeats the time of line 2"),
        ("date,close\n2024-01-01,5\n2024-01-03,6\n2024-01-02,6\n2024-01-04,6", 4, "out of order"),
        ("1710201600,10,12,13,9,1", 1, "not open, high, low, close"),
        ("date,close,volume\n2024-01-01,51.5,7\n2024-01-02,5", 3, "ends in the middle"),
        ("date,close,adj close\n2024-01-01,5,4\n2024-01-02,,6", 3, "in the column `close`"),
        ("date,close\n2024-01-01 09:30 XYZ,5", 2, "is not a time"),
        ("date\tclose\n2024-01-01\t64.250", 2, "may have a decimal mark"),
        ("date,symbol,close\n2024-01-01,A,5\n2024-01-02,B,90\n2024-01-03,A,6", 4, "`A` and `B`"),
        ("name,size\nx,1", 0, "found no header"),
        ("", 0, "found no header"),
        (&format!("date,close\n2024-01-01,5{}", ",".repeat(1 << 16)), 2, "limit of 64 KiB"),
        ("date,close\n", 0, "no candles"),
        ("date,close\n2024-01-01,", 2, "an empty cell is not a price"),
    ] {
        let fault = candles(text).unwrap_err();
        assert!(fault.message.contains(cause) && fault.stack[0].line == line, "{fault} in\n{text}");
    }
}

#[test]
fn a_crucible_folder_loads_and_a_broken_one_names_its_flaw() {
    let original = scenario("fakeout-pump");
    let ticks: String = original.ticks().iter().map(|tick| json::to_string(tick) + "\n").collect();
    let files = [
        (
            "manifest.yaml",
            "id: mine\ntitle: \"Mine\"\nasset: ETH-USD\nwindow:\n  start: 2026-01-01T00:00:00Z\n\
            duration_ticks: 150\nstarting_cash_usd: 1\ntags: [a, b]\ndescription: >\n  Two\n  lines\n\
            content_hash: 0x00000000000000000000000000000000000000000000000000000000000000ff\n\
            slippage:\n  base_bps: 3\n  impact_coeff: 6\n",
        ),
        ("starting_state.json", r#"{"cash": 10000, "position": 0}"#),
        ("ticks.jsonl", &ticks),
        ("news.jsonl", &json::to_string(&original.news()[0])),
    ];
    let load = |from: &str, to: &str| {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            fs::write(folder.path().join(name), text.replacen(from, to, 1)).unwrap();
        }
        crun_market::read(folder.path(), &PriceFormat::default())
    };
    let loaded = load("", "").unwrap();
    assert_eq!((loaded.id(), loaded.manifest().description.trim()), ("mine", "Two lines"));
    assert_eq!(loaded.fingerprint(), original.fingerprint());
    assert_eq!(loaded.content_hash(), original.content_hash());
    assert_eq!(load("05.000Z", "05.000900Z").unwrap(), loaded);
    assert_ne!(load("base_bps: 3", "base_bps: 4").unwrap().fingerprint(), original.fingerprint());

    for (from, to, flaw) in [
        ("ticks: 150", "ticks: 151", "is 151, but ticks.jsonl has 150"),
        ("00:00:05.000Z", "00:00:01.000Z", "tick 5 is earlier"),
        ("00:00:05.000Z", "noon", "ticks.jsonl:6:"),
        ("slippage:", "slip:", "slippage"),
        ("base_bps: 3", "base_bps: three", "manifest.yaml:14"),
        ("10000,", "10000,,", "not a starting state in JSON"),
        (r#""mid""#, "mid", "not a tick as one line of JSON"),
        ("10000,", "0,", "starting equity"),
        ("10000,", "1e300,", "within 1e18"),
        ("coeff: 6", "coeff: 1e300", "from 0 to 1e18"),
    ] {
        let fault = load(from, to).unwrap_err().to_string();
        assert!(fault.contains(flaw), "{fault}");
    }
}

#[test]
fn a_price_that_would_overflow_a_score_is_refused() {
    for price in ["1e-300", "8e307"] {
        let fault = candles(format!("time,close\n2026-01-01,2\n2026-01-02,{price}").as_str());
        assert!(fault.unwrap_err().message.contains("on tick 1, a price is outside the limits"));
    }
}
