//! The commands of the README and of the first pages work as they are written, with small budgets.

use crate::mock_server::{safely, server};
use crate::optional::{lacks, lacks_cxx};
use crate::program::Sandbox;

const SMALL_RUN: &str =
    "--steps 1 --set games_at_once=8 --set eval.games=2 --set eval.final_games=2";

/// The arguments of each of the program's commands in the page's shell blocks.
fn commands(page: &str) -> Vec<Vec<String>> {
    let page = page.replace('\r', "").replace("\\\n", " ");
    let blocks = page.split("```sh\n").skip(1).filter_map(|block| block.split("```").next());
    let arguments = |line: &str| {
        let rest = line
            .strip_prefix("snake-arena ")
            .or_else(|| line.strip_prefix("cargo run --release -- "))?;
        Some(shell_words::split(rest).unwrap())
    };
    blocks.flat_map(str::lines).filter_map(arguments).collect()
}

fn run_all(page: &str) -> usize {
    let sandbox = Sandbox::new();
    let commands = commands(page);
    for mut words in commands.clone() {
        if let Some(budget) = words.iter().position(|word| word == "--steps" || word == "--games") {
            words.drain(budget..budget + 2);
        }
        for word in &mut words {
            if word == "games/FILE" {
                let first = std::fs::read_dir(sandbox.path("games")).unwrap().next().unwrap();
                *word = first.unwrap().path().display().to_string();
            }
            for folder in ["examples/", "configs/"] {
                *word = word.replace(folder, &format!("{}/{folder}", env!("CARGO_MANIFEST_DIR")));
            }
        }
        if words.iter().any(|word| word.contains("python3")) && lacks("python3 --version") {
            continue;
        }
        let budget = match words[0].as_str() {
            "train" | "exploit" => SMALL_RUN,
            "eval" | "tournament" | "ladder" | "export" | "check" => "--games 2",
            "sweep" => "--pending",
            // It needs a terminal, and has tests of its own.
            "play" => "--help",
            // It runs until it is stopped.
            "serve" => "--help",
            _ => "",
        };
        sandbox.ok(&format!("{} {budget}", shell_words::join(words)));
    }
    commands.len()
}

#[test]
fn the_readme_works() {
    assert!(run_all(include_str!("../../README.md")) >= 8);
}

/// What comes before the page's first section.
fn opening(page: &str) -> &str {
    page.split("\n## ").next().unwrap()
}

#[test]
fn the_training_page_works() {
    assert_eq!(run_all(opening(include_str!("../../docs/training.md"))), 6);
}

#[test]
fn the_battlesnake_page_works() {
    let page = include_str!("../../docs/battlesnake.md");
    let page = page
        .replace("http://127.0.0.1:8000", &server(safely).0)
        .replace("http://127.0.0.1:8001", &server(safely).0);
    assert_eq!(run_all(&page), 11);
}

#[test]
fn the_students_page_works() {
    if !lacks_cxx() {
        assert_eq!(run_all(opening(include_str!("../../docs/students.md"))), 4);
    }
}
