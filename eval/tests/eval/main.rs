//! Matches, tournaments and their statistics.

mod coverage;
mod losses;
mod matches;
mod tournament;
