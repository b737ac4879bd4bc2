//! Which columns of a price file are read, and how.

use crun_market::{DecimalMark, PriceFormat, Scenario};

use crate::files::{candles, candles_as};

const TWO_ASSETS: &str = "Price,Close,Close,Open,Open\nTicker,XOM,7203.T,XOM,7203.T\nDate,,,,
2025-06-02,104,2700,102,2600\n2025-06-03,105,2650,103,2750\n";
const GERMAN: &str =
    "Kurse, täglich\nDatum;Uhrzeit;Schluss\n02.06.2025;09:00;1.250\n02.06.2025;10:00;1.275\n";

fn closes(scenario: &Scenario) -> Vec<f64> {
    scenario.ticks().iter().map(|tick| tick.last).collect()
}

fn columns(time: &str, close: &str) -> PriceFormat {
    let given = |text: &str| (!text.is_empty()).then(|| text.into());
    PriceFormat { time: given(time), close: given(close), decimal: None }
}

#[test]
fn of_two_closing_prices_the_user_chooses_one_and_gets_its_open() {
    let fault = candles(TWO_ASSETS).unwrap_err();
    assert!(fault.message.contains("`Close XOM` (column 2) and `Close 7203.T` (column 3)"));
    assert!(fault.help.as_ref().unwrap().contains(r#"`close: "7203.T"`"#));
    let by_ticker_first = "Ticker,XOM,XOM,7203.T,7203.T\nPrice,Open,Close,Open,Close\nDate,,,,
2025-06-02,102,104,2600,2700\n2025-06-03,103,105,2750,2650\n";
    let by_currency = "date,open (USD),close (USD),open (JPY),close (JPY)
2025-06-02,102,104,2600,2700\n2025-06-03,103,105,2750,2650\n";
    for (text, choice) in [
        (TWO_ASSETS, "7203.T"),
        (TWO_ASSETS, "close 7203.t"),
        (TWO_ASSETS, "3"),
        (by_ticker_first, "7203.T"),
        (by_currency, "close (JPY)"),
    ] {
        assert!(candles(text).unwrap_err().message.contains("both closing prices"));
        let read = candles_as(text, &columns("", choice)).unwrap();
        assert_eq!((closes(&read), read.ticks()[0].mid), (vec![2700.0, 2650.0], 2650.0));
    }
    assert!(candles_as(TWO_ASSETS, &columns("", "Close")).is_err());
}

#[test]
fn unknown_headings_are_listed_and_can_be_named() {
    let headings = "the headings are `Datum`, `Uhrzeit`, `Schluss`";
    assert!(candles(GERMAN).unwrap_err().message.contains(headings));
    let misspelt = candles_as(GERMAN, &columns("Datum", "Schlus")).unwrap_err();
    assert!(misspelt.message.contains(&format!("no column `Schlus`; {headings}")));

    let named = columns("Datum+Uhrzeit", "schluss");
    let unsure = candles_as(GERMAN, &named).unwrap_err();
    assert!(unsure.help.as_ref().unwrap().contains("--decimal"));
    for (mark, expected) in
        [(DecimalMark::Comma, [1250.0, 1275.0]), (DecimalMark::Point, [1.25, 1.275])]
    {
        let format = PriceFormat { decimal: Some(mark), ..named.clone() };
        assert_eq!(closes(&candles_as(GERMAN, &format).unwrap()), expected);
    }
    for header in ["", "Titel, lang\nNr;Tag;Kurs\n"] {
        let text = format!("{header}1;2025-06-02;7,5\n2;2025-06-03;8\n");
        assert_eq!(closes(&candles_as(text, &columns("2", "3")).unwrap()), [7.5, 8.0]);
    }
}

#[test]
fn the_rest_of_a_file_tells_the_decimal_mark_that_its_closes_do_not() {
    for (text, close) in [
        ("<DATE>\t<CLOSE>\n2025.06.02\t143.125", 143.125),
        ("date\tclose\tvolume\n2025-06-02\t143.125\t52000", 143.125),
        ("date;high;close\n2025-06-02;143.25;143.125", 143.125),
        ("date;close;change\n2025-06-02;143,125;-0,5%", 143.125),
        ("date,close\n2025-06-02,143.125", 143.125),
        ("date,close,change\n2025-06-02,143.125,\"0,51%\"", 143_125.0),
        ("date,close,volume\n2025-06-02,\"143,125\",1.5M", 143_125.0),
        ("date,close\n2025-06-02,\"1,43,125.00\"", 143_125.0),
    ] {
        assert_eq!(closes(&candles(text).unwrap()), [close], "{text}");
    }
}

#[test]
fn a_column_that_is_not_needed_or_has_a_sound_twin_refuses_no_file() {
    for text in [
        "date,open,close\n2025-06-02,0,7\n2025-06-03,n/a,8",
        "date,open,close,volume\n2025-06-02,,7,?\n2025-06-03,1e99,8,-",
        "2025-06-02,0,9,6,7\n2025-06-03,,9,6,8",
        "unix,date,close\n1.75E+12,2025-06-02,7\n1.75E+12,2025-06-03,8",
        "date,ts,close\n02/06/2025,1748822400,7\n03/06/2025,1748908800,8",
        "date,time,close\n2025-06-02,all day,7\n2025-06-03,all day,8",
        "date,close,adj close\n2025-06-02,7,7\n2025-06-03,null,8",
        "date,symbol,close\n2025-06-02,CLM5,7\n2025-06-03,CLN5,8",
        "date,close,close\n2025-06-02,7,7\n2025-06-03,8,8",
        "timeOpen;timeClose;priceClose\n1748908800000;1;8\n1748822400000;2;7",
    ] {
        let read = candles(text).unwrap_or_else(|fault| panic!("{fault} in\n{text}"));
        assert_eq!((closes(&read), read.ticks()[0].mid), (vec![7.0, 8.0], 7.0), "{text}");
        assert_eq!(read.ticks()[1].ts.to_string(), "2025-06-03T00:00:00.000Z");
    }
}

#[test]
fn a_repeated_time_is_named_with_both_of_its_lines() {
    for (days, lines) in [([4, 3, 3], "lines 3 and 4"), ([3, 4, 3], "lines 2 and 4")] {
        let rows = days.map(|day| format!("2025-06-0{day},7\n")).concat();
        let fault = candles(format!("date,close\n{rows}")).unwrap_err();
        let help = fault.help.as_ref().unwrap();
        assert!(
            help.contains(&format!("{lines} are both at 2025-06-03")) && !help.contains("sort")
        );
    }
}

#[test]
fn times_are_read_as_brokers_and_exchanges_write_them() {
    for time in [
        "20250613 09:30:00 US/Eastern",
        "20250613  13:30:00",
        "20250613-13:30:00",
        "20250613 133000",
        "20250613;133000",
        "202506131330",
        "20250613133000",
        "2025-06-13, 13:30:00",
        "2025-06-13 09:30:00 EDT",
        "2025-06-13 09:30 America/New_York",
        "2025-06-13T09:30:00[America/New_York]",
        "2025-06-13T09:30:00-04:00[America/New_York]",
        "2025-06-13 09:30:00 -0400 EDT",
        "2025-06-13 13:30:00.000 UTC",
        "2025-06-13 21:30:00 UTC+8",
        "2025-06-13 19:00:00 GMT+05:30",
        "2025/06/13 22:30 JST",
        "2025.06.13 16:30:00+03:00",
        "13.06.2025 15:30:00.000 GMT+0200",
        "13.06.2025 15:30 (CEST)",
        "13-06-2025 13:30",
        "13-Jun-2025 19:00:00 IST",
        "06/13/2025 9:30 AM ET",
        "6/13/25 1330",
        "Fri, 13 Jun 2025 13:30:00 GMT",
        "Fri Jun 13 2025 15:30:00 GMT+0200 (Central European Summer Time)",
        "Friday, June 13, 2025 8:30:00 AM CT",
    ] {
        let read =
            candles(format!("time,close\n\"{time}\",7")).unwrap_or_else(|fault| panic!("{fault}"));
        assert_eq!(read.ticks()[0].ts.to_string(), "2025-06-13T13:30:00.000Z", "{time}");
    }
}
