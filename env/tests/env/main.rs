//! The tests of the rules, environments, observations and records, as one program.

mod allocation;
mod batch;
mod battlesnake;
mod battlesnake_views;
mod board_view;
mod boards;
mod drawn;
mod episodes;
mod observations;
mod planes;
mod records;
mod reference;
mod rules;
mod searches;
mod starts;
mod support;
