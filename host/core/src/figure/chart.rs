//! Values over the ticks of a run.

/// A tick and a value.
pub type Point = (usize, f64);

const LINE_COLUMNS: usize = 480;
const MARK_COLUMNS: usize = 40;

#[derive(Clone, Debug)]
pub struct Chart {
    pub ticks: usize,
    /// Follows each value on the axis.
    pub unit: &'static str,
    /// Later ones are drawn over earlier ones.
    pub series: Vec<Series>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Line,
    /// A faint line to compare with.
    Reference,
    Up,
    Down,
    Dot,
}

impl Style {
    pub fn is_line(self) -> bool {
        matches!(self, Self::Line | Self::Reference)
    }
}

/// Keeps the lowest and the highest point of each column of ticks, so that no spike is lost.
#[derive(Clone, Debug)]
pub struct Series {
    pub name: &'static str,
    pub style: Style,
    column_ticks: usize,
    /// The first tick past the last column.
    next_column: usize,
    columns: Vec<[Point; 2]>,
    ends: Option<[Point; 2]>,
    given: usize,
}

impl Series {
    pub fn new(name: &'static str, style: Style, ticks: usize) -> Self {
        let columns =
            if style.is_line() || ticks <= LINE_COLUMNS { LINE_COLUMNS } else { MARK_COLUMNS };
        let column_ticks = ticks.div_ceil(columns).max(1);
        Self { name, style, column_ticks, next_column: 0, columns: vec![], ends: None, given: 0 }
    }

    /// Ticks must not go back. A value that is not finite is passed over.
    pub fn push(&mut self, tick: usize, value: f64) {
        if !value.is_finite() {
            return;
        }
        let point = (tick, value);
        self.given += 1;
        self.ends.get_or_insert([point; 2])[1] = point;
        match self.columns.last_mut().filter(|_| tick < self.next_column) {
            Some([low, _]) if value < low.1 => *low = point,
            Some([_, high]) if value > high.1 => *high = point,
            Some(_) => {}
            None => {
                self.next_column = (tick / self.column_ticks + 1) * self.column_ticks;
                self.columns.push([point; 2]);
            }
        }
    }

    /// How many points there were before thinning.
    pub fn given(&self) -> usize {
        self.given
    }

    pub fn is_thinned(&self) -> bool {
        self.column_ticks > 1 && self.points().len() < self.given
    }

    /// In the order of their ticks, with the first and the last that were given.
    pub fn points(&self) -> Vec<Point> {
        let mut points = Vec::from_iter(self.columns.iter().chain(&self.ends).flatten().copied());
        points.sort_by_key(|(tick, _)| *tick);
        points.dedup();
        points
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_series_is_thinned_and_keeps_its_spikes_and_its_ends() {
        let mut series = Series::new("", Style::Line, 200_000);
        let value = |tick| f64::from(tick == 77_777) - f64::from(tick == 77_778);
        (0..200_000).for_each(|tick| series.push(tick, value(tick)));
        let kept = series.points();
        assert!(kept.len() <= 2 * LINE_COLUMNS + 2);
        for point in [(0, 0.0), (77_777, 1.0), (77_778, -1.0), (199_999, 0.0)] {
            assert!(kept.contains(&point), "{point:?}");
        }
    }
}
