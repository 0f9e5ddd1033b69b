//! Observations against naive versions, and their bounds.

use snake_env::*;

use crate::support::*;

fn items(scene: &Scene, wanted: &[Item]) -> Vec<Cell> {
    scene.items.iter().filter(|item| wanted.contains(&item.0)).map(|item| item.1).collect()
}

fn naive_maps(scene: &Scene, seat: Seat, kinds: &[Item]) -> Vec<f32> {
    let cells = all_cells((scene.rows, scene.columns));
    let marks = |marked: &[Cell]| {
        cells.clone().map(|cell| f32::from(marked.contains(&cell))).collect::<Vec<_>>()
    };
    let mut taken = items(scene, &[Item::Obstacle]);
    taken.extend(scene.snakes.iter().flat_map(|snake| &snake.cells));
    let mut values: Vec<f32> = marks(&taken).iter().map(|taken| 1.0 - taken).collect();
    for snake in [seat, seat.other()].iter().filter_map(|seat| scene.snakes.get(seat.index())) {
        let (body, len) = (&snake.cells, snake.cells.len());
        values.extend([marks(&body[..1]), marks(&body[len - 1..])].concat());
        let order =
            |cell| body.iter().position(|&part| part == cell).map_or(0, |place| len - place);
        values.extend(cells.clone().map(|cell| order(cell) as f32 / len as f32));
    }
    values.extend(kinds.iter().flat_map(|&kind| marks(&items(scene, &[kind]))));
    values
}

fn naive_duel_grid(duel: &Duel, seat: Seat) -> Vec<f32> {
    let (rules, seats) = (duel.rules(), [seat, seat.other()]);
    let scalars = [
        seats.map(|seat| duel.score(seat) as f32 / rules.target as f32),
        seats.map(|seat| duel.has_star(seat).into()),
        seats.map(|seat| duel.speed_rounds_left(seat) as f32 / rules.speed_rounds.max(1) as f32),
        seats.map(|seat| duel.moves_in_turn(seat) as f32 - 1.0),
        [duel.idle() as f32 / rules.idle_limit as f32, duel.obstacles_dealt().into()],
    ];
    let mut values =
        naive_maps(&duel.scene(), seat, &[Item::Food, Item::Obstacle, Item::Speed, Item::Star]);
    for scalar in scalars.into_iter().flatten().chain([f32::from(seat == Seat::White)]) {
        values.extend(vec![scalar; rules.rows * rules.columns]);
    }
    values
}

fn naive_window(scene: &Scene, seat: Seat, radius: i32) -> Vec<f32> {
    let own = &scene.snakes[seat.index()].cells;
    let other = scene.snakes.get(seat.other().index()).map_or(&[][..], |snake| &snake.cells);
    let offsets =
        |cells: &[Cell]| cells.iter().map(|&cell| own[0].offset_to(cell)).collect::<Vec<_>>();
    let food = offsets(&items(scene, &[Item::Food]));
    let far = food.iter().filter(|food| food.0.abs().max(food.1.abs()) > radius);
    let planes = [
        offsets(&[own, other, &items(scene, &[Item::Obstacle])].concat()),
        offsets(own),
        offsets(&own[own.len() - 1..]),
        offsets(other),
        offsets(&other[..other.len().min(1)]),
        food.clone(),
        far.map(|food| (food.0.clamp(-radius, radius), food.1.clamp(-radius, radius))).collect(),
        offsets(&items(scene, &[Item::Speed, Item::Star])),
    ];
    let is_wall = |(down, right): (i32, i32)| {
        !(1..=scene.rows as i32).contains(&(own[0].row() as i32 + down))
            || !(1..=scene.columns as i32).contains(&(own[0].column() as i32 + right))
    };
    let square =
        (-radius..=radius).flat_map(|down| (-radius..=radius).map(move |right| (down, right)));
    let mut values = Vec::new();
    for (plane, marked) in planes.iter().enumerate() {
        values.extend(
            square.clone().map(|at| f32::from(marked.contains(&at) || plane == 0 && is_wall(at))),
        );
    }
    values
}

fn assert_close(actual: &[f32], expected: &[f32], tolerance: f32, position: &impl Position) {
    assert_eq!(actual.len(), expected.len());
    let is_close = |(a, b): (&f32, &f32)| (a - b).abs() <= tolerance;
    assert_eq!(actual.iter().zip(expected).position(|pair| !is_close(pair)), None, "\n{position}");
}

/// The floats of an observation, once its compact form is seen to expand to them.
fn checked<P: TurnBased>(position: &P, seat: Seat, kind: Observation, radius: usize) -> Vec<f32> {
    let observer = Observer::new(position, kind, radius).unwrap();
    let (mut compact, mut expanded) =
        (vec![0xaa_u8; observer.compact_len()], vec![f32::NAN; observer.len()]);
    observer.write(position, seat, &mut compact);
    observer.expand(&compact, &mut expanded);
    let values = observe(&observer, position, seat);
    assert_close(
        &expanded,
        &values,
        if kind == Observation::Grid { 0.51 / 255.0 } else { 0.0 },
        position,
    );
    values
}

fn assert_window<P: TurnBased>(position: &P, radius: usize) {
    for &seat in P::KIND.seats() {
        let expected = naive_window(&position.scene(), seat, radius as i32);
        assert_close(
            &checked(position, seat, Observation::Window, radius),
            &expected,
            0.0,
            position,
        );
    }
}

#[test]
fn grids_agree_with_naive_ones() {
    random_positions(random_duel, 40, |duel| {
        for seat in Seat::BOTH {
            assert_close(
                &checked(duel, seat, Observation::Grid, 5),
                &naive_duel_grid(duel, seat),
                1e-6,
                duel,
            );
        }
    });
    random_positions(random_solo, 15, |solo| {
        let expected = naive_maps(&solo.scene(), Seat::White, &[Item::Food]);
        assert_close(&checked(solo, Seat::White, Observation::Grid, 5), &expected, 1e-6, solo);
    });
}

#[test]
fn windows_agree_with_naive_ones() {
    let mut rng = Rng::new(0);
    random_positions(random_duel, 80, |duel| assert_window(duel, 1 + rng.below(15)));
    random_positions(random_solo, 15, |solo| assert_window(solo, 1 + rng.below(15)));
}

#[test]
fn windows_of_every_radius_see_the_edges_of_the_largest_board() {
    let mut rules = SoloRules::default();
    (rules.rows, rules.columns, rules.start_length) = (MAX_SIDE, MAX_SIDE, 1);
    let mut game = Game::start(Solo::new(rules).unwrap(), 0);
    for direction in [Direction::Right, Direction::Down, Direction::Left, Direction::Up] {
        for _ in 1..MAX_SIDE {
            assert_eq!(game.play(direction), None);
            (1..=15).for_each(|radius| assert_window(game.position(), radius));
        }
    }
}

fn assert_moves_table<P: TurnBased>(position: &P) {
    for &seat in P::KIND.seats() {
        let values = checked(position, seat, Observation::Moves, 5);
        assert!(values.iter().all(|value| value.abs() <= 1.0), "{position}");
        for (row, direction) in values.chunks(values.len() / P::KIND.actions()).zip(Direction::ALL)
        {
            let is_zero = row.iter().all(|&value| value == 0.0);
            assert_eq!(is_zero, !position.safe_moves_of(seat).contains(direction), "{position}");
        }
    }
}

#[test]
fn moves_tables_are_bounded_and_masked_rows_are_zero() {
    random_positions(random_duel, 400, assert_moves_table);
    random_positions(random_solo, 80, assert_moves_table);
}

#[test]
fn observations_do_not_show_the_random_stream() {
    let last_food: Duel = ">>P....\n.......\n>>W*...\n.......".parse().unwrap();
    for kind in [Observation::Grid, Observation::Window, Observation::Moves] {
        let mut env = Env::new(last_food.clone(), observing(kind)).unwrap();
        let first = env.reset_to(last_food.clone(), 1).unwrap().to_owned();
        assert_eq!(env.reset_to(last_food.clone(), 2).unwrap(), first);
    }
}

/// FNV-1a over the compact `moves` tables of seeded games, by the standard rules and by odd ones.
fn moves_checksum<P: TurnBased>(random_rules: fn(&mut Rng) -> P, games: u64) -> u64 {
    let mut checksum = 0xcbf2_9ce4_8422_2325_u64;
    let mut add = |position: &P| {
        let observer = Observer::new(position, Observation::Moves, 5).unwrap();
        let mut table = vec![0u8; observer.compact_len()];
        for &seat in P::KIND.seats() {
            observer.write(position, seat, &mut table);
            for &byte in &table {
                checksum = (checksum ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
            }
        }
    };
    (0..games / 4).for_each(|seed| _ = play_hungrily(&P::default(), seed, &mut add));
    random_positions(random_rules, games, add);
    checksum
}

/// Stored models read these very bytes. Other features need a new version of the observation.
#[test]
fn moves_tables_never_change() {
    assert_eq!(moves_checksum(random_duel, 400), 9_298_422_778_672_555_673);
    assert_eq!(moves_checksum(random_solo, 80), 8_265_036_465_132_104_163);
}
