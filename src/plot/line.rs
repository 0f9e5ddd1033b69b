//! Turns the series of one or more seeds into a line and a band.

use snake_eval::interquartile_mean;

/// Longer series are averaged in stretches: a picture has no room for more.
const MAX_POINTS: usize = 600;

pub type Point = (f64, f64);

pub struct Line {
    pub name: String,
    pub points: Vec<Point>,
    /// The lowest and the highest seed at each point; empty for a single run.
    pub band: Vec<(f64, f64)>,
}

impl Line {
    /// The interquartile mean of `seeds`, which are sorted, [`thinned`] and not empty. Seeds log at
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

/// `points`, which must not be empty, averaged in stretches if they are too many.
pub fn thinned(points: &[Point]) -> Vec<Point> {
    let mean = |stretch: &[Point]| {
        let (x, y) =
            stretch.iter().fold((0.0, 0.0), |sum, point| (sum.0 + point.0, sum.1 + point.1));
        (x / stretch.len() as f64, y / stretch.len() as f64)
    };
    points.chunks(points.len().div_ceil(MAX_POINTS)).map(mean).collect()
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
    fn seeds_are_compared_at_the_same_places_as_far_as_they_reach() {
        let seeds = [vec![(0.0, 0.0), (4.0, 8.0)], vec![(0.0, 2.0), (2.0, 2.0), (6.0, 1.0)]];
        let line = Line::through(String::new(), &seeds);
        assert_eq!(line.points, [(0.0, 1.0), (2.0, 3.0), (6.0, 1.0)]);
        assert_eq!(line.band, [(0.0, 2.0), (2.0, 4.0), (1.0, 1.0)]);
    }
}
