//! Turns the series of one or more seeds into a line and a band.

use snake_eval::interquartile_mean;

/// Longer series are averaged in stretches: a picture has no room for more.
const MAX_POINTS: usize = 600;
/// About the most points of one series that are held in memory.
const MAX_HELD: usize = 1 << 20;

pub type Point = (f64, f64);

pub struct Line {
    pub name: String,
    pub points: Vec<Point>,
    /// The lowest and the highest seed at each point; empty for a single run.
    pub band: Vec<(f64, f64)>,
}

impl Line {
    /// The interquartile mean of `seeds`, which are sorted, thinned and not empty. Seeds log at
    /// different times, so each is read at the places of the longest, as far as it reaches.
    pub fn through(name: String, seeds: &[Vec<Point>]) -> Self {
        let end = |points: &&Vec<Point>| points[points.len() - 1].0;
        let longest = seeds.iter().max_by(|a, b| end(a).total_cmp(&end(b)));
        let mut line = Self { name, points: Vec::new(), band: Vec::new() };
        for &(x, y) in longest.into_iter().flatten() {
            if seeds.len() == 1 {
                line.points.push((x, y));
                continue;
            }
            let values: Vec<f64> = seeds.iter().filter_map(|seed| height_at(seed, x)).collect();
            line.points.push((x, interquartile_mean(&values).unwrap_or(y)));
            line.band.push(values.iter().fold((y, y), |(low, high), &v| (low.min(v), high.max(v))));
        }
        line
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
        let line = Line::through(String::new(), &seeds);
        assert_eq!(line.points, [(0.0, 1.0), (2.0, 3.0), (6.0, 1.0)]);
        assert_eq!(line.band, [(0.0, 2.0), (2.0, 4.0), (1.0, 1.0)]);
    }
}
