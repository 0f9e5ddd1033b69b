//! Exported entries compiled into one program, and held to the Rust position by position.

use std::fs::File;
use std::process::Command;

use snake_arena::env::{
    Cell, Direction, Duel, DuelRules, Ending, Form, Game, Item, Observation, Observer, Position,
    Rng, Seat,
};
use snake_arena::train::{Device, Model, NeuralAgent, Scores};
use snake_arena::{Roster, export_header};

use super::random_model;
use crate::optional::{lacks, lacks_compiler};
use crate::program::Sandbox;

const STRICT: &str = "-std=c++98 -pedantic -Wall -Wextra -Wshadow -Wvla -Werror";
const SANITIZERS: &str = "-fsanitize=address,undefined -fno-sanitize-recover=all";

#[test]
fn a_class_of_entries_plays_as_its_models_do() {
    let class = Class::new(4, DuelRules::default());
    class.agrees("g++ -O2 -m32");
    class.agrees(&format!("clang++ -O0 {SANITIZERS}"));
}

#[test]
fn an_entry_finds_out_that_the_framework_is_the_second() {
    Class::new(4, DuelRules::second_framework()).agrees("g++ -O0");
}

#[test]
#[ignore = "takes minutes"]
fn every_way_to_build_agrees() {
    let class = Class::new(16, DuelRules::default());
    for compiler in ["g++", "clang++"] {
        for level in ["-O0", "-O2"] {
            for flags in ["", "-m32", SANITIZERS] {
                class.agrees(&format!("{compiler} {level} {flags}"));
            }
        }
    }
}

struct Class {
    sandbox: Sandbox,
    positions: Vec<Duel>,
    /// Each entry's model's move in each position.
    moves: Vec<Vec<Direction>>,
}

impl Class {
    fn new(games: u64, rules: DuelRules) -> Self {
        let (sandbox, positions) = (Sandbox::new(), positions(games, rules));
        sandbox.write("snake.h", include_str!("snake.h"));
        sandbox.write("class.cpp", include_str!("class.cpp"));
        sandbox.write("positions", positions.iter().map(encode).collect::<String>());
        let moves = models().map(|(number, model)| {
            let header = export_header(&model, number).unwrap();
            assert!(header.is_ascii() && header.len() + header.lines().count() < 2_000_000);
            sandbox.write(&format!("machine{number}.h"), header);
            let agent = NeuralAgent::new(&model, &Duel::default(), &Device::default()).unwrap();
            agent.predict(&Vec::from_iter(&positions)).iter().map(|it| it.best()).collect()
        });
        Self { sandbox, positions, moves: moves.into() }
    }

    fn agrees(&self, compiler: &str) {
        if lacks_compiler(compiler) || lacks("sh -c :") {
            return;
        }
        let script = format!("{compiler} {STRICT} class.cpp -o class && ulimit -s 1024 && ./class");
        let output = Command::new("sh")
            .args(["-c", &script])
            .current_dir(self.sandbox.path(""))
            // The leak detector cannot work in every container, and nothing here allocates.
            .env("ASAN_OPTIONS", "detect_leaks=0")
            .stdin(File::open(self.sandbox.path("positions")).unwrap())
            .output()
            .unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        let parse = |line: &str| line.split_whitespace().map(|it| it.parse().unwrap()).collect();
        let lines: Vec<Vec<usize>> =
            str::from_utf8(&output.stdout).unwrap().lines().map(parse).collect();
        assert_eq!(lines.len(), 6 * self.positions.len());

        // Nothing shows the second framework before the speed counter has run.
        let is_shown = |duel: &Duel| duel.rules().framework == 1 || duel.framework_speed().1 > 1;
        let first = self.positions.iter().position(is_shown).unwrap();
        assert!(first < self.positions.len() / 2);
        let mut differences = [0; 5];
        let answers = self.positions.iter().zip(lines.as_chunks().0);
        for (index, (duel, lines)) in answers.enumerate().skip(first) {
            let [moves, survivable, idle, facts, tokens, planes] = lines;
            assert_eq!(*planes, counted_places(duel), "{compiler}\n{duel}");
            assert_eq!(*survivable, survivable_in(duel), "{compiler}\n{duel}");
            assert_eq!(*idle, [duel.idle() as usize], "{compiler}\n{duel}");
            let mut facts = facts.clone();
            facts.sort_unstable();
            assert_eq!((facts, tokens.clone()), observe(duel), "{compiler}\n{duel}");
            for (entry, &played) in moves.iter().enumerate() {
                let differs = played != self.moves[entry][index].index();
                differences[entry] += usize::from(differs && !survivable.is_empty());
            }
        }
        println!("{compiler}: {differences:?} of {} moves differ", self.positions.len());
        assert!(
            differences.iter().all(|count| 100 * count < self.positions.len()),
            "{differences:?}"
        );
    }
}

fn models() -> [(u64, Model); 5] {
    let normalised = random_model(|info| {
        let plan = &mut info.architecture;
        (plan.embedding, plan.token, plan.hidden) = (24, 0, vec![33, 5, 17]);
        (plan.layer_norm, plan.dueling) = (true, true);
    });
    let shallow_policy = random_model(|info| {
        (info.scores, info.observation) = (Scores::Logits, Observation::UnturnedBoard);
        let plan = &mut info.architecture;
        (plan.embedding, plan.token, plan.hidden) = (6, 9, vec![]);
        plan.messages = 5;
    });
    let with_short_weights = random_model(|info| {
        let plan = &mut info.architecture;
        (plan.embedding, plan.token, plan.hidden) = (360, 4, vec![8]);
        (plan.join_tokens, plan.messages) = (true, 7);
    });
    let on_planes = random_model(|info| {
        (info.observation, info.architecture.hidden) = (Observation::Planes, vec![12, 9]);
    });
    [
        // `class.cpp` prints this one's observation, which holds all of `board-v1`.
        (7, random_model(|info| info.observation = Observation::BoardV2)),
        (17, normalised),
        (117, shallow_policy),
        (20201234, with_short_weights),
        (8, on_planes),
    ]
}

/// Every position of several games in a row.
fn positions(games: u64, rules: DuelRules) -> Vec<Duel> {
    let (mut positions, mut rng) = (Vec::new(), Rng::new(0));
    for seed in 0..games {
        let name = if seed % 4 == 3 { "heuristic" } else { "heuristic:encircle=false,kill=false" };
        let mut agent = Roster::default().agent(name, &Duel::default()).unwrap();
        let mut game = Game::start(Duel::new(rules).unwrap(), seed);
        while game.position().outcome().is_none() {
            let duel = game.position();
            positions.push(duel.clone());
            game.play(agent.choose(duel, &mut rng).unwrap());
        }
    }
    for seat in Seat::BOTH {
        let own = || positions.iter().filter(|duel| duel.mover() == seat);
        assert!(own().any(Duel::moves_again) && own().any(|duel| duel.has_star(seat)), "{seat}");
    }
    assert!(positions.iter().any(|duel| duel.idle() > 150));
    assert_eq!(positions.iter().any(|duel| duel.food().is_empty()), rules.framework == 1);
    positions
}

/// The numbers that `class.cpp` reads.
fn encode(duel: &Duel) -> String {
    let points = |cells: &[Cell]| {
        let point = |cell: &Cell| format!(" {} {}", cell.row(), 2 * cell.column());
        format!("{}{}\n", cells.len(), String::from_iter(cells.iter().map(point)))
    };
    let (holder, counter) = duel.framework_speed();
    let holder = holder.map_or(-1, |seat| seat.index() as i32);
    let mut text = format!("{} {holder} {counter}\n", duel.mover().index());
    for seat in Seat::BOTH {
        let (snake, has_star) = (duel.snake(seat), u8::from(duel.has_star(seat)));
        text += &format!("{} {has_star} ", snake.heading().index());
        text += &points(&Vec::from_iter(snake.cells()));
    }
    let items = [Item::Food, Item::Obstacle, Item::Speed, Item::Star];
    text + &items.map(|item| points(duel.items(item))).concat()
}

fn survivable_in(duel: &Duel) -> Vec<usize> {
    let survives = |&direction: &Direction| {
        let outcome = Game::resume(duel.clone(), 0).play(direction);
        outcome.is_none_or(|outcome| outcome.ending != Ending::Death)
    };
    Direction::ALL.into_iter().filter(survives).map(Direction::index).collect()
}

/// The place of each thing that `planes-v1` counts.
fn counted_places(duel: &Duel) -> Vec<usize> {
    let observer = Observer::new(duel, Observation::Planes, 1).unwrap();
    let mut floats = vec![0.0_f32; observer.len()];
    observer.write(duel, duel.mover(), &mut floats);
    floats.iter().enumerate().flat_map(|(place, &count)| vec![place; count as usize]).collect()
}

/// The sorted features of `board-v2`, and its tokens.
fn observe(duel: &Duel) -> (Vec<usize>, Vec<usize>) {
    let observer = Observer::new(duel, Observation::BoardV2, 1).unwrap();
    let mut floats = vec![0.0_f32; observer.len()];
    observer.write(duel, duel.mover(), &mut floats);
    let Form::Indices(layout) = observer.form() else { panic!("it is a list of indices") };
    let (features, tokens) = floats.split_at(layout.slots);
    let [mut features, tokens] = [features, tokens]
        .map(|list| Vec::from_iter(list.iter().map(|&it| it as usize).filter(|&it| it > 0)));
    features.sort_unstable();
    (features, tokens)
}
