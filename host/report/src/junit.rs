//! The JUnit XML report: a suite for each pack, and one for the run's own problems.

use std::io::{self, Write};
use std::time::Duration;

use crun_core::result::{Ending, Status};
use crun_core::transcript::Setup;
use crun_core::{Fault, FaultKind};
use quick_xml::events::{BytesDecl, BytesText, Event};
use quick_xml::{ElementWriter, Writer};

use crate::report::Report;
use crate::text::{plain, plain_failure, printable, skip_reason};

struct Case<'a> {
    suite: &'a str,
    name: &'a str,
    line: usize,
    duration: Duration,
    skipped: Option<String>,
    fault: Option<&'a Fault>,
    is_changed: bool,
    details: String,
}

impl Case<'_> {
    fn element(&self) -> Option<&'static str> {
        match self.fault {
            Some(fault) if fault.kind == FaultKind::Failed => Some("failure"),
            Some(_) => Some("error"),
            None => self.skipped.as_ref().map(|_| "skipped"),
        }
    }
}

pub(crate) fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let problems = report.stored_problems();
    let scenarios = report.scenarios.iter().map(|scenario| {
        let skipped = match &scenario.ending {
            Ending::Skipped(lacking) => Some(skip_reason(lacking)),
            Ending::Passed | Ending::Stopped(_) => None,
        };
        let (suite, name) = (&scenario.file, &scenario.name);
        Case {
            suite,
            name,
            line: scenario.line,
            duration: scenario.duration,
            skipped,
            fault: scenario.failure().map(|failure| &failure.stored),
            is_changed: scenario.status() == Status::Changed,
            details: plain_failure(scenario),
        }
    });
    // Without these, a CI that reads only this file would show a failed run as green.
    let own = problems.iter().map(|fault| Case {
        suite: "crun",
        name: &fault.message,
        line: 0,
        duration: Duration::ZERO,
        skipped: None,
        fault: Some(fault),
        is_changed: false,
        details: plain(fault, None),
    });
    let cases: Vec<Case> = scenarios.chain(own).collect();

    let mut xml = Writer::new_with_indent(&mut *out, ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let name = format!("crun: {}", report.setup);
    start(&mut xml, "testsuites", &totals(&name, &cases)).write_inner_content(|xml| {
        cases
            .chunk_by(|a, b| a.suite == b.suite)
            .try_for_each(|cases| suite(xml, &report.setup, cases))
    })?;
    writeln!(out)
}

type Attributes = Vec<(&'static str, String)>;

fn start<'a, W>(
    xml: &'a mut Writer<W>,
    name: &'a str,
    attributes: &Attributes,
) -> ElementWriter<'a, W> {
    attributes.iter().fold(xml.create_element(name), |element, (key, value)| {
        element.with_attribute((*key, &*printable(value)))
    })
}

fn seconds(duration: Duration) -> String {
    format!("{:.3}", duration.as_secs_f64())
}

fn totals(name: &str, cases: &[Case]) -> Attributes {
    let count =
        |element| cases.iter().filter(|case| case.element() == Some(element)).count().to_string();
    vec![
        ("name", name.to_owned()),
        ("tests", cases.len().to_string()),
        ("failures", count("failure")),
        ("errors", count("error")),
        ("skipped", count("skipped")),
        ("time", seconds(cases.iter().map(|case| case.duration).sum())),
    ]
}

fn suite<W: Write>(xml: &mut Writer<W>, setup: &Setup, cases: &[Case]) -> io::Result<()> {
    let Setup { backend, engine, prover, seed } = setup;
    let properties =
        [("backend", backend), ("engine", engine), ("prover", prover), ("seed", &seed.to_string())];
    let write_properties = |xml: &mut Writer<W>| {
        properties.iter().try_for_each(|(name, value)| {
            let attributes = vec![("name", (*name).into()), ("value", (*value).clone())];
            start(xml, "property", &attributes).write_empty().map(drop)
        })
    };
    let suite =
        start(xml, "testsuite", &totals(cases[0].suite, cases)).write_inner_content(|xml| {
            xml.create_element("properties").write_inner_content(write_properties)?;
            cases.iter().try_for_each(|each| case(xml, each))
        });
    suite.map(drop)
}

fn case<W: Write>(xml: &mut Writer<W>, case: &Case) -> io::Result<()> {
    let mut attributes = vec![
        ("name", case.name.into()),
        ("classname", case.suite.into()),
        ("time", seconds(case.duration)),
    ];
    if case.line > 0 {
        attributes.extend([("file", case.suite.into()), ("line", case.line.to_string())]);
    }
    let testcase = start(xml, "testcase", &attributes);
    let Some(name) = case.element() else { return testcase.write_empty().map(drop) };
    let message = case.fault.map(|fault| fault.message.clone()).or(case.skipped.clone());
    let mut attributes = vec![("message", message.unwrap_or_default())];
    if case.is_changed {
        attributes.push(("type", Status::Changed.name().into()));
    }
    let testcase = testcase.write_inner_content(|xml| {
        start(xml, name, &attributes).write_text_content(BytesText::new(&case.details)).map(drop)
    });
    testcase.map(drop)
}
