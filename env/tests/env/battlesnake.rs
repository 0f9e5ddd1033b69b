//! Battlesnake's rules, against the official engine's games and a slow reference, and its files.

use std::collections::HashMap;
use std::io::Read;
use std::path::Path;

use serde_json::{Value, json};
use snake_env::battlesnake::api::{Point, Request};
use snake_env::battlesnake::{BattlesnakeRecord, MAX_SNAKES, MAX_TURNS, Mode, Recording, SnakeId};
use snake_env::{
    AnySeat, Battlesnake, BattlesnakeRules, Direction, Ending, Game, GameState, Rng, by_seat,
};

type Body = Vec<(i32, i32)>;

pub fn template(mode: Mode, size: usize, snakes: usize) -> Battlesnake {
    Battlesnake::new(
        BattlesnakeRules::default().with_mode(mode).with_size(size).with_snakes(snakes),
    )
    .unwrap()
}

/// A request on 7×7 or more, in which the first of `snakes` is `you`.
pub fn request(
    mode: &str,
    size: i32,
    snakes: &[(i32, Body)],
    food: &[(i32, i32)],
    hazards: &[(i32, i32)],
) -> Request {
    let points =
        |all: &[(i32, i32)]| Vec::from_iter(all.iter().map(|(x, y)| json!({"x": x, "y": y})));
    let snake = |(id, (health, body)): (usize, &(i32, Body))| json!({"id": id.to_string(), "health": health, "body": points(body)});
    let snakes: Vec<_> = snakes.iter().enumerate().map(snake).collect();
    let board = json!({"width": size, "height": size, "snakes": snakes, "food": points(food), "hazards": points(hazards)});
    json!({"game": {"ruleset": {"name": mode}}, "board": board, "you": snakes[0]})
        .to_string()
        .parse()
        .unwrap()
}

fn pairs(points: &[Point]) -> Body {
    points.iter().map(|point| (point.x, point.y)).collect()
}

/// The health and the body of each living snake.
fn snakes_of(board: &Battlesnake) -> Vec<(i32, Body)> {
    board
        .request(board.viewer(), &[])
        .board
        .snakes
        .iter()
        .map(|it| (it.health, pairs(&it.body)))
        .collect()
}

/// Shows `visit` the positions of games in every mode, whose snakes are careless now and then.
pub fn for_positions(games: u64, mut visit: impl FnMut(&Battlesnake, &mut Rng)) {
    for seed in 0..games {
        let mut rng = Rng::new(seed);
        let mut rules =
            *template(Mode::ALL[seed as usize % 3], [7, 11, 19, 7][rng.below(4)], 2 + rng.below(7))
                .rules();
        (rules.shrink_every, rules.food_chance) = (4, [15, 90][rng.below(2)]);
        let mut game = Game::start(Battlesnake::new(rules).unwrap(), seed);
        while game.position().ending().is_none() {
            let board = game.position();
            visit(board, &mut rng);
            let moves = |snake| {
                if rng.chance(0.02) { board.legal_moves(snake) } else { board.safe_moves(snake) }
                    .pick(&mut rng)
            };
            let moves = by_seat(board, {
                let mut moves = moves;
                move |snake| Some(moves(snake))
            });
            game.apply(moves);
        }
    }
}

/// A turn as the manual tells it, on lists. Each snake ends with its state or its cause.
fn reference(request: &Request, moves: &[Direction]) -> Vec<Result<(i32, Body), &'static str>> {
    let board = &request.board;
    let mut snakes = Vec::new();
    for (snake, &way) in board.snakes.iter().zip(moves) {
        let head = snake.body[0].step(way);
        let mut body = [&[head], &snake.body[..snake.body.len() - 1]].concat();
        let is_burnt = board.hazards.contains(&head) && !board.food.contains(&head);
        let mut health = snake.health - 1 - 14 * i32::from(is_burnt);
        if board.food.contains(&head) {
            health = 100;
            body.push(body[body.len() - 1]);
        }
        snakes.push(match health {
            ..=0 if is_burnt => Err("hazard"),
            ..=0 => Err("out-of-health"),
            _ if request.cell(head).is_none() => Err("wall-collision"),
            _ => Ok((health, pairs(&body))),
        });
    }
    let judge = |(seat, snake): (usize, &Result<(i32, Body), &'static str>)| {
        let (mut health, mut body) = snake.clone()?;
        let others = || {
            snakes
                .iter()
                .enumerate()
                .filter(|it| it.0 != seat)
                .filter_map(|it| Some(&it.1.as_ref().ok()?.1))
        };
        if body[1..].contains(&body[0]) {
            return Err("snake-self-collision");
        } else if others().any(|other| other[1..].contains(&body[0])) {
            return Err("snake-collision");
        } else if others().any(|other| other[0] == body[0] && other.len() >= body.len()) {
            return Err("head-collision");
        }
        if request.game.ruleset.name == "constrictor" {
            health = 100;
            body.extend(Some(body[body.len() - 1]).filter(|&tail| tail != body[body.len() - 2]));
        }
        Ok((health, body))
    };
    snakes.iter().enumerate().map(judge).collect()
}

fn after(board: &Battlesnake, moves: &[Direction]) -> Battlesnake {
    let (mut after, mut all) = (board.clone(), [None; MAX_SNAKES]);
    board.living().zip(moves).for_each(|(snake, &way)| all[snake] = Some(way));
    after.play(all);
    after
}

fn cause(board: &Battlesnake, snake: SnakeId) -> Option<String> {
    board.snake(snake).out.map(|(_, cause)| cause.to_string())
}

#[test]
fn every_turn_agrees_with_the_reference() {
    let mut causes = HashMap::new();
    for_positions(600, |board, rng| {
        let request = board.request(board.viewer(), &[]);
        let moves: Vec<_> = board.living().map(|_| Direction::STRAIGHT[rng.below(4)]).collect();
        let (after, expected) = (after(board, &moves), reference(&request, &moves));
        assert_eq!(
            snakes_of(&after),
            Vec::from_iter(expected.iter().flatten().cloned()),
            "{board}{moves:?}"
        );
        for (snake, result) in board.living().zip(&expected) {
            assert_eq!(
                cause(&after, snake).as_deref(),
                result.as_ref().err().copied(),
                "{board}{moves:?}"
            );
            *causes.entry(result.as_ref().err().copied()).or_insert(0) += 1;
        }
        let heads: Vec<_> = board.living().map(|snake| after.snake(snake).head).collect();
        assert_eq!(
            after.food(),
            Vec::from_iter(board.food().iter().copied().filter(|it| !heads.contains(it)))
        );
    });
    assert!(causes.len() == 7 && causes.values().all(|&count| count > 3), "{causes:?}");
}

fn shared(name: &str) -> Option<std::path::PathBuf> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data").join(name);
    Some(path).filter(|path| path.exists()).or_else(|| {
        println!("skipped: the official engine's {name} is absent");
        None
    })
}

#[test]
fn every_turn_of_the_official_engine_agrees() {
    let Some(path) = shared("battlesnake-turns.jsonl.gz") else { return };
    let (mut text, mut turns) = (String::new(), 0);
    flate2::read::GzDecoder::new(std::fs::File::open(path).unwrap())
        .read_to_string(&mut text)
        .unwrap();
    let cells = |list: &Value| serde_json::from_value::<Body>(list.clone()).unwrap();
    let living = |position: &Value| {
        let snakes = position["snakes"].as_array().unwrap().iter().filter(|it| !it.is_null());
        Vec::from_iter(snakes.map(|it| (it["health"].as_i64().unwrap() as i32, cells(&it["body"]))))
    };
    for game in text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let (mode, size, mut before) =
            (game["mode"].as_str().unwrap(), game["size"].as_i64().unwrap() as i32, &game["start"]);
        for turn in game["turns"].as_array().unwrap() {
            let board = request(
                mode,
                size,
                &living(before),
                &cells(&before["food"]),
                &cells(&before["hazards"]),
            )
            .position(None)
            .unwrap();
            let seats: Vec<_> =
                (0..MAX_SNAKES).filter(|&seat| !before["snakes"][seat].is_null()).collect();
            let way = |&seat: &usize| {
                Direction::STRAIGHT
                    .into_iter()
                    .find(|way| turn["moves"][seat] == way.to_string())
                    .unwrap()
            };
            let after = after(&board, &Vec::from_iter(seats.iter().map(way)));
            assert_eq!(snakes_of(&after), living(&turn["after"]), "{board}");
            for (snake, seat) in board.living().zip(seats) {
                assert_eq!(
                    cause(&after, snake).as_deref(),
                    turn["eliminated"][seat.to_string()].as_str(),
                    "{board}"
                );
            }
            let left = pairs(&after.request(after.viewer(), &[]).board.food);
            assert!(
                left.iter().all(|food| cells(&turn["after"]["food"]).contains(food)),
                "{board}"
            );
            (before, turns) = (&turn["after"], turns + 1);
        }
    }
    assert_eq!(turns, 36_902);
}

#[test]
fn the_official_files_are_read_and_written_back_with_every_key() {
    let Some(folder) = shared("battlesnake-games") else { return };
    for file in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let game = Recording::read(&file).unwrap().unwrap();
        let lines = |text: &str| {
            Vec::from_iter(text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()))
        };
        assert_eq!(
            lines(&game.to_jsonl()),
            lines(&std::fs::read_to_string(&file).unwrap()),
            "{file:?}"
        );
    }
}

#[test]
fn the_mask_lacks_just_the_moves_that_are_fatal_whatever_the_others_do() {
    let mut into_rivals = 0;
    for_positions(300, |board, _| {
        let count = board.living().count();
        if count > 3 {
            return;
        }
        let joint = |code: usize| {
            Vec::from_iter((0..count).map(|seat| Direction::STRAIGHT[code >> (2 * seat) & 3]))
        };
        let futures: Vec<_> =
            (0..1 << (2 * count)).map(|code| after(board, &joint(code))).collect();
        for snake in board.living() {
            let survived = futures.iter().filter(|after| after.is_living(snake));
            let survived: snake_env::Moves =
                survived.map(|after| after.snake(snake).heading).collect();
            let (mask, safe) = (board.action_mask(snake), board.safe_moves(snake));
            assert_eq!(
                mask,
                if survived.is_empty() { board.legal_moves(snake) } else { survived },
                "{board}"
            );
            assert!(safe.iter().all(|way| survived.contains(way)));
            into_rivals += survived.len() - safe.len();
        }
    });
    assert!(into_rivals > 10, "{into_rivals}");
}

/// Fails if counts that should be alike scatter by more than about four deviations.
#[track_caller]
fn assert_uniform<K: std::fmt::Debug>(counts: &HashMap<K, f64>, kinds: usize) {
    let mean = counts.values().sum::<f64>() / kinds as f64;
    let chi_square: f64 = counts.values().map(|count| (count - mean).powi(2) / mean).sum();
    assert!(
        counts.len() == kinds
            && chi_square < kinds as f64 + 4.0 * (2.0 * kinds as f64).sqrt() + 6.0,
        "{counts:?}"
    );
}

#[test]
fn starts_are_the_official_ones_and_each_is_as_likely_as_the_others() {
    let (mut pairs_of_points, mut corner_food) = (HashMap::new(), HashMap::new());
    for seed in 0..20_000 {
        let game = Game::start(template(Mode::Standard, 11, 2), seed);
        let (snakes, board) =
            (snakes_of(game.position()), game.position().request(SnakeId::ALL[0], &[]).board);
        assert!(snakes.iter().all(|(health, body)| *health == 100 && body[..] == [body[0]; 3]));
        let (heads, food) = ([snakes[0].1[0], snakes[1].1[0]], pairs(&board.food));
        assert!(
            heads.iter().all(|(x, y)| [1, 5, 9].contains(x) && [1, 5, 9].contains(y))
                && food[2..] == [(5, 5)]
        );
        for ((x, y), (food_x, food_y)) in heads.into_iter().zip(food) {
            assert!(
                ((x - food_x).abs(), (y - food_y).abs()) == (1, 1)
                    && (food_x % 10 == 0) != (food_y % 10 == 0)
            );
            *corner_food.entry((food_x, food_y)).or_default() += 1.0;
        }
        *pairs_of_points.entry(heads).or_default() += 1.0;
    }
    // Both are on corner points, or both on side points.
    assert_uniform(&pairs_of_points, 24);
    assert_uniform(&corner_food, 16);
    let food =
        |size, snakes| Game::start(template(Mode::Royale, size, snakes), 1).position().food().len();
    assert_eq!([food(7, 4), food(7, 5), food(9, 8), food(11, 8), food(19, 5)], [5, 1, 1, 9, 6]);
    assert!(Game::start(template(Mode::Constrictor, 11, 4), 1).position().food().is_empty());
}

#[test]
fn food_and_hazards_are_dealt_as_the_official_engine_deals_them() {
    let coil = |x: i32| {
        Vec::from_iter(
            (0..7)
                .rev()
                .flat_map(|y| if y % 2 == 0 { [(x, y), (x + 1, y)] } else { [(x + 1, y), (x, y)] })
                .skip(2),
        )
    };
    let snakes = [(50, coil(0)), (50, coil(2)), (50, coil(4))];
    let mut start = request("royale", 7, &snakes, &[(6, 0)], &[]);
    start.turn = 24;
    let (mut places, mut sides, mut dealt) = (HashMap::new(), HashMap::new(), 0.0);
    for seed in 0..100_000 {
        let mut game = Game::resume(start.position(None).unwrap(), seed);
        game.apply([Some(Direction::Up); MAX_SNAKES]);
        if let [_, new] = game.position().food() {
            *places.entry(*new).or_default() += 1.0;
            dealt += 1.0;
        }
        let hazards = game.position().cells().filter(|&cell| game.position().is_hazard(cell));
        *sides.entry(Vec::from_iter(hazards)).or_default() += 1.0;
    }
    assert!((dealt / 100_000.0 - 0.14_f64).abs() < 0.004, "{dealt}");
    // Of 49 cells, 36 have a snake, one has food, and four lie beside a head.
    assert_uniform(&places, 8);
    assert_uniform(&sides, 4);
    assert!(sides.keys().all(|side| side.len() == 7));

    start.board.food.clear();
    let mut game = Game::resume(start.position(None).unwrap(), 0);
    game.apply([Some(Direction::Up); MAX_SNAKES]);
    assert_eq!(game.position().food().len(), 1);
}

#[test]
fn places_are_shared_by_those_that_go_out_together_and_a_game_is_cut() {
    let snakes = [0, 2, 4, 6].map(|x| (9, vec![(x, 6), (x, 5), (x, 4)]));
    let mut start = request("standard", 7, &snakes, &[(0, 3)], &[]);
    let board = start.position(None).unwrap();
    let results = |board: &Battlesnake| {
        Vec::from_iter(
            board.seats().iter().map(|&snake| board.result(snake).map(|it| (6.0 * it).round())),
        )
    };
    let next = after(&board, &[Direction::Up, Direction::Up, Direction::Left, Direction::Left]);
    assert_eq!((results(&next), next.ending()), (vec![Some(1.0), Some(1.0), None, None], None));
    let end = after(&next, &[Direction::Down, Direction::Up]);
    assert_eq!(results(&end), [1.0, 1.0, 6.0, 4.0].map(Some));
    assert_eq!(end.ending().unwrap().winner.map(AnySeat::number), Some(2));

    start.turn = MAX_TURNS - 1;
    let cut = after(
        &start.position(None).unwrap(),
        &[Direction::Up, Direction::Left, Direction::Left, Direction::Left],
    );
    assert_eq!(
        (results(&cut), cut.ending().unwrap().ending),
        ([0.0, 4.0, 4.0, 4.0].map(Some).into(), Ending::Cut)
    );
}

#[test]
fn a_request_gives_its_position_back_and_no_damage_to_it_panics() {
    let mut refused = 0;
    for_positions(30, |board, rng| {
        let request = board.request(board.living().next().unwrap(), &[]);
        let text = serde_json::to_string(&request).unwrap();
        let again = text.parse::<Request>().unwrap().position(None).unwrap();
        let again = again.request(again.viewer(), &[]).board;
        assert_eq!((&again.food, &again.hazards), (&request.board.food, &request.board.hazards));
        assert!(
            again.snakes.iter().map(|it| (&it.body, it.health)).eq(request
                .board
                .snakes
                .iter()
                .map(|it| (&it.body, it.health)))
        );

        let digits: Vec<_> = text.match_indices(char::is_numeric).map(|(at, _)| at).collect();
        for _ in 0..10 {
            let (at, mut damaged) = (digits[rng.below(digits.len())], text.clone());
            damaged.replace_range(
                at..=at,
                ["0", "1", "7", "-1", "99", "2147483647", "null", "1e9", ""][rng.below(9)],
            );
            match damaged.parse::<Request>().and_then(|request| request.position(None)) {
                Ok(board) => {
                    _ = (board.prospects(board.viewer()), board.request(board.viewer(), &[]));
                    Game::resume(board, 0)
                        .apply([Some(Direction::STRAIGHT[rng.below(4)]); MAX_SNAKES]);
                }
                Err(_) => refused += 1,
            }
        }
    });
    assert!(refused > 1000, "{refused}");
}

#[test]
fn a_stored_record_replays_and_a_damaged_one_is_refused() {
    let text = include_str!("../fixtures/battlesnake-v1.snake");
    let record: BattlesnakeRecord = text.parse().unwrap();
    assert_eq!(record.to_string(), text.replace('\r', ""));
    let game = record.recording().unwrap();
    let exits = Vec::from_iter(
        game.players.iter().map(|it| (it.out, it.cause.map(|cause| cause.to_string()))),
    );
    assert_eq!(
        format!("{:?} {exits:?}", game.winner),
        r#"Some(1) [(Some(6), Some("head-collision")), (None, None), (Some(12), Some("head-collision"))]"#
    );
    let official: Recording = game.to_jsonl().replace('\n', "\r\n\r\n").parse().unwrap();
    assert_eq!((&official.turns, official.winner), (&game.turns, game.winner));

    for (old, new, word) in [
        ("\"moves\":\"", "\"moves\":\"x", "damaged"),
        ("record\":1", "record\":2", "newer"),
        ("\"size\":7", "\"size\":8", "odd"),
    ] {
        assert!(
            text.replace(old, new).parse::<Recording>().unwrap_err().to_string().contains(word)
        );
    }
}
