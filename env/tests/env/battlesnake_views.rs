//! What learners see of Battlesnake, and what they are paid.

use snake_env::battlesnake::api::{Point, Request};
use snake_env::battlesnake::{Mode, SnakeId};
use snake_env::{
    AnySeat, Batch, Battlesnake, Direction, EnvSettings, GameState, NoOpponent, Observation,
    Observer, Rewards, Rng, StartMix,
};

use crate::battlesnake::{for_positions, request, template};

fn view(board: &Battlesnake, snake: SnakeId, observation: Observation) -> Vec<f32> {
    let observer = Observer::new(board, observation, 5).unwrap();
    let mut floats = vec![0.0; observer.len()];
    observer.write(board, snake, &mut floats);
    floats
}

fn turned(mut request: Request, turn: impl Fn(Point) -> Point) -> Battlesnake {
    let board = &mut request.board;
    let bodies = board.snakes.iter_mut().flat_map(|snake| &mut snake.body);
    bodies.chain(&mut board.food).chain(&mut board.hazards).for_each(|point| *point = turn(*point));
    board.snakes.reverse();
    board.food.reverse();
    request.position(None).unwrap()
}

#[test]
fn a_served_request_looks_like_the_game_however_it_is_turned_and_ordered() {
    for_positions(60, |board, _| {
        let (snake, last) = (board.living().last().unwrap(), board.rules().size as i32 - 1);
        let request = board.request(snake, &[]);
        let served = turned(request.clone(), |point| point);
        for observation in [Observation::Grid, Observation::Planes, Observation::Territory] {
            assert!(
                view(board, snake, observation) == view(&served, served.viewer(), observation),
                "{board}"
            );
        }
        if board.turn() > 0 && !request.board.hazards.len().eq(&board.cells().count()) {
            let quarter = turned(request, |Point { x, y }| Point { x: y, y: last - x });
            assert!(
                view(board, snake, Observation::Territory)
                    == view(&quarter, quarter.viewer(), Observation::Territory),
                "{board}"
            );
        }
    });
}

#[test]
fn planes_show_what_their_names_say() {
    let snakes =
        [(70, vec![(3, 3), (2, 3), (2, 2)]), (20, vec![(5, 3), (5, 4), (5, 5), (5, 6), (5, 6)])];
    let board = request("standard", 7, &snakes, &[(3, 0)], &[]).position(None).unwrap();
    let marked = |observation, name: &str| {
        let observer = Observer::new(&board, observation, 5).unwrap();
        let (plane, side) = (
            observer.plane_names().iter().position(|&it| it == name).unwrap(),
            observer.shape()[1],
        );
        let floats = view(&board, board.viewer(), observation);
        Vec::from_iter(
            (0..side * side)
                .filter(|at| floats[plane * side * side + at] > 0.0)
                .map(|at| (at / side, at % side)),
        )
    };
    // It heads right, which is up in its view, and its body bends to the right there.
    let expected = [
        ("longer_head", vec![(3, 5)]),
        ("own_body_1", vec![(6, 6)]),
        ("own_body_2", vec![(6, 5)]),
        ("food", vec![(5, 8)]),
        ("other_body_2", vec![(3, 2)]),
    ];
    expected
        .into_iter()
        .for_each(|(name, cells)| assert_eq!(marked(Observation::Planes, name), cells, "{name}"));
    let expected = [
        ("own_head", vec![(3, 3)]),
        ("other_head", vec![(3, 5)]),
        ("shorter_head", vec![]),
        ("food", vec![(6, 3)]),
    ];
    expected
        .into_iter()
        .for_each(|(name, cells)| assert_eq!(marked(Observation::Grid, name), cells, "{name}"));
    assert!(
        Observer::new(&board, Observation::Board, 5)
            .unwrap_err()
            .to_string()
            .contains("grid-v1, planes-v1, territory-v1")
    );
}

#[test]
fn a_prospect_knows_a_dead_end_from_a_way_behind_a_tail() {
    for size in [7, 13] {
        // The own body shuts off the two cells in the corner, and takes long to leave.
        let own = vec![(2, 0), (2, 1), (1, 1), (0, 1), (0, 2), (1, 2), (2, 2), (3, 2), (4, 2)];
        let rival = (90, vec![(6, 6), (5, 6), (4, 6)]);
        let ahead = |own: &[(i32, i32)]| {
            let board = request(
                "standard",
                size,
                &[(90, own.into()), rival.clone()],
                &[(5, 0), (6, 5)],
                &[],
            )
            .position(None)
            .unwrap();
            board.prospects(board.viewer())
        };
        let [down, right, left, up] = ahead(&own);
        assert_eq!(
            (down, up, left.unwrap().dead_end, left.unwrap().cells),
            (None, None, Some(2), 2)
        );
        let right = right.unwrap();
        assert_eq!(
            (right.dead_end, right.is_confined, right.food, right.food_distance),
            (None, false, 1, Some(3))
        );
        assert_eq!(right.cells + right.rival_cells, (size * size) as u32);
        assert_eq!(ahead(&own[..5])[2].unwrap().dead_end, None);
    }
}

#[test]
fn each_seat_keeps_its_own_row_and_reward_in_games_of_several_sizes() {
    let rewards = Rewards::default()
        .with_food(0.0)
        .with_opponent_food(0.0)
        .with_draw(-0.5)
        .with_lower_place(-0.25);
    let settings =
        EnvSettings::default().with_observation(Observation::Planes).with_rewards(rewards);
    let two = template(Mode::Standard, 7, 2);
    let starts = StartMix::of(two.clone()).with_rules(template(Mode::Standard, 7, 4));
    let observer = settings.observer(&two).unwrap();
    let mut batch: Batch<Battlesnake> =
        Batch::with_encoder(starts, settings, observer, 70, 1, || None::<NoOpponent>).unwrap();
    let (mut rng, mut paid) = (Rng::new(2), std::collections::BTreeSet::new());
    for _ in 0..200 {
        let before: Vec<_> = (0..70).map(|game| batch.position(game).clone()).collect();
        for (row, snake) in (0..280).map(|row| (row, SnakeId::ALL[row % 4])) {
            let board = &before[row / 4];
            assert_eq!(!batch.masks()[row].is_empty(), board.is_living(snake));
            assert!(
                !board.is_living(snake)
                    || batch.observation(row) == view(board, snake, Observation::Planes)
            );
        }
        let actions: Vec<Direction> =
            batch.masks().iter().map(|mask| mask.pick(&mut rng)).collect();
        for (game, step) in batch.step(&actions).to_vec().into_iter().enumerate() {
            let after =
                if step.is_last() { batch.final_position(game).0 } else { batch.position(game) };
            for &snake in after.seats() {
                let expected = match (
                    before[game].is_living(snake),
                    after.is_living(snake),
                    after.living().count(),
                ) {
                    (true, true, 1) => 1.0,
                    (true, false, 0) => -0.5,
                    (true, false, left) => -0.75 - 0.25 * left as f32,
                    _ => 0.0,
                };
                assert_eq!(step.info.rewards[snake.number()], expected);
                paid.insert((4.0 * expected) as i32);
            }
        }
    }
    assert_eq!(Vec::from_iter(paid), [-6, -5, -4, -2, 0, 4]);
}
