//! What only the HTML report shows, rendered as it comes and kept within a budget.

use std::collections::HashMap;

use crun_core::limits::MIB;
use crun_core::result::{IR_FILE, ScenarioResult, Status};
use crun_core::transcript::{Block, Record, Transcript};
use crun_core::{Fault, Result};
use maud::{Markup, html};

use super::figure;
use super::sides::{self, Column};
use super::steps::Steps;
use crate::text::count;

/// Each is had once by the scenarios that failed and once by the others, so that no number of
/// passes crowds out a failure.
const STEP_BYTES: usize = 2 * MIB;
const FIGURE_BYTES: usize = 2 * MIB;
const DIFFERENCE_BYTES: usize = 2 * MIB;

#[derive(Default)]
pub(super) enum Exhibit {
    #[default]
    Nothing,
    Shown(Markup),
    LeftOut,
}

impl Exhibit {
    pub(super) fn or_gap(&self, subject: &str) -> Markup {
        html! { @match self {
            Self::Nothing => {},
            Self::Shown(markup) => (markup),
            Self::LeftOut => p.gap { (subject) " left out." },
        } }
    }
}

#[derive(Default)]
pub(super) struct OfScenario {
    pub figures: Exhibit,
    pub steps: Exhibit,
}

#[derive(Default)]
struct Budget {
    spent: usize,
    left_out: usize,
}

impl Budget {
    fn admit(&mut self, limit: usize, render: impl FnOnce() -> Result<Markup>) -> Result<Exhibit> {
        if self.spent >= limit {
            self.left_out += 1;
            return Ok(Exhibit::LeftOut);
        }
        let markup = render()?;
        self.spent += markup.0.len();
        Ok(Exhibit::Shown(markup))
    }
}

/// The default keeps nothing, and costs nothing.
#[derive(Default)]
pub struct Exhibits {
    wanted: bool,
    /// In the order of the report's scenarios.
    scenarios: Vec<OfScenario>,
    /// By the message of the fault, which names the pack and the scenario.
    differences: HashMap<String, Exhibit>,
    /// Each by whether the scenario failed.
    step_budgets: [Budget; 2],
    figure_budgets: [Budget; 2],
    difference_budget: Budget,
    lacks: Vec<&'static str>,
}

impl Exhibits {
    pub fn new(wanted: bool) -> Self {
        Self { wanted, ..Self::default() }
    }

    pub fn are_wanted(&self) -> bool {
        self.wanted
    }

    /// Takes the figures of the report's next scenario, and reads its steps.
    pub fn add_run(&mut self, result: &mut ScenarioResult, record: &mut Record) -> Result<()> {
        if !self.wanted {
            return Ok(());
        }
        if result.status() == Status::Changed {
            // Its steps are shown beside those that were expected.
            self.scenarios.push(OfScenario::default());
        } else {
            self.add_steps(result, || Steps::of_record(record))?;
        }
        if let Some(figures) = result.figures.take().filter(|figures| !figures.is_empty()) {
            self.add_figures(self.scenarios.len() - 1, result, || figure::all(&figures))?;
        }
        Ok(())
    }

    /// Reads the steps of the report's next scenario from a transcript, if one has them.
    pub(crate) fn add_stored(
        &mut self,
        result: &ScenarioResult,
        stored: Option<(&Transcript, &Block)>,
    ) -> Result<()> {
        if !self.wanted {
            return Ok(());
        }
        self.add_steps(result, || stored.map_or(Ok(Steps::default()), Steps::of_block))
    }

    /// A JSON report holds no figure, so each scenario's IR stands in.
    pub(crate) fn add_outlines(&mut self, scenarios: &[ScenarioResult]) -> Result<()> {
        if !self.wanted {
            return Ok(());
        }
        self.scenarios.resize_with(scenarios.len(), OfScenario::default);
        for (index, result) in scenarios.iter().enumerate() {
            if let Some(ir) = result.attachment(IR_FILE) {
                self.add_figures(index, result, || figure::outline(&ir.content))?;
            }
        }
        Ok(())
    }

    pub(crate) fn add_difference(&mut self, fault: &Fault, columns: [Column; 2]) -> Result<()> {
        if self.wanted {
            let sides = self.difference_budget.admit(DIFFERENCE_BYTES, || sides::show(columns))?;
            self.differences.insert(fault.message.clone(), sides);
        }
        Ok(())
    }

    /// Has the page say what its sources do not hold.
    pub(crate) fn lack(&mut self, notice: &'static str) {
        self.lacks.push(notice);
    }

    fn add_steps(
        &mut self,
        result: &ScenarioResult,
        read: impl FnOnce() -> Result<Steps>,
    ) -> Result<()> {
        let budget = &mut self.step_budgets[usize::from(result.failure().is_some())];
        let steps = match result.campaign {
            Some(_) => Exhibit::Nothing,
            None => budget.admit(STEP_BYTES, || Ok(read()?.show()))?,
        };
        self.scenarios.push(OfScenario { steps, figures: Exhibit::Nothing });
        Ok(())
    }

    fn add_figures(
        &mut self,
        index: usize,
        result: &ScenarioResult,
        render: impl FnOnce() -> Markup,
    ) -> Result<()> {
        let budget = &mut self.figure_budgets[usize::from(result.failure().is_some())];
        self.scenarios[index].figures = budget.admit(FIGURE_BYTES, || Ok(render()))?;
        Ok(())
    }

    pub(super) fn of_scenario(&self, index: usize) -> &OfScenario {
        const NOTHING: &OfScenario =
            &OfScenario { figures: Exhibit::Nothing, steps: Exhibit::Nothing };
        self.scenarios.get(index).unwrap_or(NOTHING)
    }

    pub(super) fn of_difference(&self, fault: &Fault) -> &Exhibit {
        self.differences.get(&fault.message).unwrap_or(&Exhibit::Nothing)
    }

    pub(super) fn notices(&self) -> Vec<String> {
        let total = |budgets: &[Budget]| budgets.iter().map(|budget| budget.left_out).sum();
        let left_out = [
            ("steps", total(&self.step_budgets), "scenario"),
            ("figures", total(&self.figure_budgets), "scenario"),
            ("steps", self.difference_budget.left_out, "difference"),
        ];
        let parts = left_out.iter().filter(|(_, number, _)| *number > 0);
        let parts = Vec::from_iter(
            parts.map(|(what, number, noun)| format!("the {what} of {}", count(*number, noun))),
        );
        let thinned = (!parts.is_empty()).then(|| {
            let parts = parts.join(" and ");
            format!(
                "To stay small, this page leaves out {parts}. A smaller run, chosen with -k, has them."
            )
        });
        self.lacks.iter().map(|notice| (*notice).into()).chain(thinned).collect()
    }
}
