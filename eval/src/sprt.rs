//! A sequential test of which of two agents is stronger.
//!
//! The games of a deal, one from each seat, have one of a few mean scores. For each hypothesis, a
//! test finds the chances of those scores that fit the results best, and it compares how well the
//! two fit. So it needs no assumption about how often games are drawn, or how much a deal favours
//! one seat.

use serde::Serialize;
use snake_env::Error;
use snake_env::input::check_range;

use crate::ratings::expected_score;

/// What an [`Sprt`] says of the judged agent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// It is stronger than its opponent.
    Stronger,
    /// It is weaker than its opponent.
    Weaker,
    /// Neither leads by as much as the margin.
    Even,
    /// More games are needed.
    Undecided,
}

/// Two sequential probability ratio tests, joined as Sobel and Wald did: "equal" against "stronger
/// by the margin", and "equal" against "weaker by the margin". Its public fields are the keys of
/// `sprt` in `eval --json`.
///
/// ```
/// use snake_eval::{Sprt, Verdict};
///
/// let mut test = Sprt::new(20.0, 0.05)?;
/// while test.add_pair([1.0, 0.5]) == Verdict::Undecided {}
/// assert_eq!(test.verdict, Verdict::Stronger);
/// # Ok::<(), snake_env::Error>(())
/// ```
#[derive(Debug, Clone, Serialize)]
pub struct Sprt {
    /// The conclusion so far. Once reached, it stays.
    pub verdict: Verdict,
    /// The lead in Elo that must not be missed.
    pub margin: f64,
    /// The chance of calling equal agents unequal, and that of missing a lead of `margin`.
    pub error: f64,
    /// The log-likelihood ratio of "stronger by the margin" to "equal".
    pub llr_stronger: f64,
    /// The log-likelihood ratio of "weaker by the margin" to "equal".
    pub llr_weaker: f64,
    /// A ratio this low accepts "equal".
    pub llr_low: f64,
    /// A ratio this high rejects "equal".
    pub llr_high: f64,
    /// Each mean score that a deal has had, and how often.
    #[serde(skip)]
    deals: Vec<(f64, f64)>,
}

impl Sprt {
    /// A test that finds a lead of `margin` Elo, and is wrong with chance `error`.
    pub fn new(margin: f64, error: f64) -> Result<Self, Error> {
        check_range("sprt", margin, 0.5..=400.0)?;
        check_range("sprt-error", error, 0.000_001..=0.25)?;
        // Either test can raise a false alarm, so each is allowed half of them.
        let (alpha, beta) = (error / 2.0, error);
        Ok(Self {
            verdict: Verdict::Undecided,
            margin,
            error,
            llr_stronger: 0.0,
            llr_weaker: 0.0,
            llr_low: (beta / (1.0 - alpha)).ln(),
            llr_high: ((1.0 - beta) / alpha).ln(),
            deals: Vec::new(),
        })
    }

    /// Adds the agent's scores (1, 0.5 or 0) in the two games of one seed.
    pub fn add_pair(&mut self, scores: [f64; 2]) -> Verdict {
        self.add_deal(&scores)
    }

    /// Adds the agent's scores in the games of one seed, one from each seat.
    pub fn add_deal(&mut self, scores: &[f64]) -> Verdict {
        if self.verdict != Verdict::Undecided {
            return self.verdict;
        }
        let mean = scores.iter().sum::<f64>() / scores.len() as f64;
        match self.deals.iter_mut().find(|(known, _)| (known - mean).abs() < 1e-6) {
            Some((_, count)) => *count += 1.0,
            None => self.deals.push((mean, 1.0)),
        }
        let (equal, lead) = (misfit(&self.deals, 0.5), expected_score(self.margin));
        for (ratio, mean) in [(&mut self.llr_stronger, lead), (&mut self.llr_weaker, 1.0 - lead)] {
            if *ratio > self.llr_low {
                *ratio = equal - misfit(&self.deals, mean);
            }
        }
        self.verdict = match (self.llr_stronger, self.llr_weaker) {
            (stronger, _) if stronger >= self.llr_high => Verdict::Stronger,
            (_, weaker) if weaker >= self.llr_high => Verdict::Weaker,
            (stronger, weaker) if stronger.max(weaker) <= self.llr_low => Verdict::Even,
            _ => Verdict::Undecided,
        };
        self.verdict
    }
}

/// How much log-likelihood the best distribution with this `mean` loses against the best of all.
///
/// By duality it is the maximum of a concave function of one multiplier, found by bisection.
fn misfit(deals: &[(f64, f64)], mean: f64) -> f64 {
    let seen = || deals.iter().map(|(score, count)| (count, score - mean));
    let (mut low, mut high) = (-1.0 / (1.0 - mean), 1.0 / mean);
    for _ in 0..24 {
        let middle = (low + high) / 2.0;
        let slope: f64 = seen().map(|(count, gap)| count * gap / (1.0 + middle * gap)).sum();
        if slope > 0.0 { low = middle } else { high = middle }
    }
    seen().map(|(count, gap)| count * (gap * (low + high) / 2.0).ln_1p()).sum()
}
