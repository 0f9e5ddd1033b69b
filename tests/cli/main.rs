//! The program, run as users run it.

// The tests that need Unix leave some helpers without a user.
#![cfg_attr(not(unix), allow(unused))]

mod archives;
mod battlesnake;
mod bench;
mod champions;
mod class;
mod entries;
mod eval;
mod exports;
mod fairness;
mod going_on;
mod ladder;
mod late_entries;
mod manual;
mod mock_server;
#[path = "../../agents/tests/agents/outside/optional.rs"]
mod optional;
mod outside;
mod play;
mod plot;
mod program;
mod replay;
mod review;
mod serve;
mod settings_page;
mod simultaneous_search;
mod sweep;
mod tools;
mod tournament;
mod train;
mod wording;
