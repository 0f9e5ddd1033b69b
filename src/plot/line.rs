//! Turns the series of one or more seeds into a line and a band.

use std::ops::RangeInclusive;

use rayon::prelude::*;
use snake_eval::{bootstrap_interval, interquartile_mean};

use super::drawing::Point;

/// Longer series are averaged in stretches: a picture has no room for more.
const MAX_POINTS: usize = 600;
/// About the most points of one series that are held in memory.
const MAX_HELD: usize = 1 << 20;

/// A level line's name and height.
pub type Reference = (String, f64);

/// One run's points, which are sorted, thinned and not empty.
pub struct Curve {
    pub points: Vec<Point>,
    /// The lower and the upper ends of their intervals, if those are logged.
    pub interval: Option<(Vec<Point>, Vec<Point>)>,
}

pub struct Line {
    pub name: String,
    /// Empty unless its column is logged by opponent.
    pub opponent: String,
    pub seeds: usize,
    pub points: Vec<Point>,
    /// The band's ends at each point, if it has one.
    pub band: Vec<(f64, f64)>,
}

impl Line {
    /// The interquartile mean of `seeds` in its 95% interval, as far as that is `possible`. Where
    /// seeds are too few for an interval, the band is their range. They log at different times, so
    /// each is read at the places of the longest, as far as it reaches.
    pub fn through(name: String, seeds: &[Curve], possible: &RangeInclusive<f64>) -> Self {
        let opponent = String::new();
        if let [only] = seeds {
            return Self {
                name,
                opponent,
                seeds: 1,
                points: only.points.clone(),
                band: only.band(),
            };
        }
        let end = |seed: &&Curve| seed.points[seed.points.len() - 1].0;
        let longest = seeds.iter().max_by(|a, b| end(a).total_cmp(&end(b)));
        let summarise = |&(x, y): &Point| {
            let values: Vec<_> = seeds.iter().filter_map(|one| height_at(&one.points, x)).collect();
            let band = match bootstrap_interval(&values, 0) {
                Some(it) => (it.low.max(*possible.start()), it.high.min(*possible.end())),
                None => values.iter().fold((y, y), |(low, high), &v| (low.min(v), high.max(v))),
            };
            ((x, interquartile_mean(&values).unwrap_or(y)), band)
        };
        let places = longest.map_or(&[][..], |seed| &seed.points);
        let (points, band) = places.par_iter().map(summarise).unzip();
        Self { name, opponent, seeds: seeds.len(), points, band }
    }
}

impl Curve {
    fn band(&self) -> Vec<(f64, f64)> {
        let Some((lows, highs)) = &self.interval else { return Vec::new() };
        let ends = |&(x, y): &Point| height_at(lows, x).zip(height_at(highs, x)).unwrap_or((y, y));
        self.points.iter().map(ends).collect()
    }
}

/// Collects points in any order. A very long series is averaged block by block as it comes.
pub struct Series {
    /// How many points of a block become one.
    stretch: usize,
    block: Vec<Point>,
    held: Vec<Point>,
}

impl Series {
    pub fn of_at_most(points: usize) -> Self {
        Self { stretch: points.div_ceil(MAX_HELD).max(1), block: Vec::new(), held: Vec::new() }
    }

    pub fn push(&mut self, point: Point) {
        self.block.push(point);
        if self.block.len() == MAX_HELD {
            self.close_block();
        }
    }

    /// Its points in order, and few enough for a picture.
    pub fn thinned(mut self) -> Vec<Point> {
        self.close_block();
        let stretch = self.held.len().div_ceil(MAX_POINTS).max(1);
        averaged(&mut self.held, stretch)
    }

    fn close_block(&mut self) {
        self.held.extend(averaged(&mut self.block, self.stretch));
        self.block.clear();
    }
}

/// Sorts `points`, and gives the mean of each `stretch` of them.
fn averaged(points: &mut [Point], stretch: usize) -> Vec<Point> {
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mean = |stretch: &[Point]| {
        let (x, y) =
            stretch.iter().fold((0.0, 0.0), |sum, point| (sum.0 + point.0, sum.1 + point.1));
        (x / stretch.len() as f64, y / stretch.len() as f64)
    };
    points.chunks(stretch).map(mean).collect()
}

fn height_at(points: &[Point], x: f64) -> Option<f64> {
    let next = points.partition_point(|point| point.0 < x);
    let after = *points.get(next)?;
    if after.0 == x {
        return Some(after.1);
    }
    let before = points[next.checked_sub(1)?];
    Some(before.1 + (after.1 - before.1) * (x - before.0) / (after.0 - before.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn through<const N: usize>(seeds: [Vec<Point>; N]) -> Line {
        let seeds = seeds.map(|points| Curve { points, interval: None });
        Line::through(String::new(), &seeds, &(0.0..=f64::INFINITY))
    }

    #[test]
    fn the_band_of_many_seeds_is_the_interval_of_their_middle() {
        let values = [0.0, 4.0, 4.5, 5.0, 5.0, 5.0, 5.5, 6.0, 5.0, 4.8, 5.2, 90.0];
        let line = through(values.map(|value| vec![(1.0, value)]));
        let interval = bootstrap_interval(&values, 0).unwrap();
        assert_eq!(line.band, [(interval.low, interval.high)]);
        assert!(interval.low > 2.0 && interval.high < 45.0);
        assert_eq!(through([0.0, 0.1, 3.0].map(|value| vec![(1.0, value)])).band[0].0, 0.0);
    }

    #[test]
    fn a_very_long_series_keeps_its_shape_in_bounded_memory() {
        let count = 3 * MAX_HELD;
        let mut series = Series::of_at_most(count);
        (0..count).rev().for_each(|x| series.push((x as f64, 2.0 * x as f64)));
        assert!(series.held.len() + series.block.len() < MAX_HELD + 3);
        let points = series.thinned();
        assert!(points.len() == MAX_POINTS && points.is_sorted());
        assert!(points.iter().all(|(x, y)| (y - 2.0 * x).abs() < 1e-3));
    }

    #[test]
    fn seeds_are_compared_at_the_same_places_as_far_as_they_reach() {
        let seeds = [vec![(0.0, 0.0), (4.0, 8.0)], vec![(0.0, 2.0), (2.0, 2.0), (6.0, 1.0)]];
        let line = through(seeds);
        assert_eq!(line.points, [(0.0, 1.0), (2.0, 3.0), (6.0, 1.0)]);
        assert_eq!(line.band, [(0.0, 2.0), (2.0, 4.0), (1.0, 1.0)]);
    }
}
