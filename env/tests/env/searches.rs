//! Bitboard searches and encircling against breadth-first search.

use std::collections::{BTreeMap, VecDeque};

use snake_env::*;

use crate::support::*;

/// The distance of every free cell that can be reached from `from`, and of `from` itself.
fn search(from: Cell, is_free: impl Fn(Cell) -> bool) -> BTreeMap<Cell, u32> {
    let (mut distances, mut queue) = (BTreeMap::from([(from, 0)]), VecDeque::from([from]));
    while let Some(cell) = queue.pop_front() {
        for next in cell.neighbours() {
            if is_free(next) && !distances.contains_key(&next) {
                distances.insert(next, distances[&cell] + 1);
                queue.push_back(next);
            }
        }
    }
    distances
}

#[test]
fn searches_agree_with_breadth_first_search() {
    let mut rng = Rng::new(0);
    for _ in 0..1000 {
        let (size, density) = (random_solo(&mut rng).size(), rng.unit() * 0.6);
        let mut blocked = Bitboard::walls(size.0, size.1);
        all_cells(size).filter(|_| rng.chance(density)).for_each(|cell| blocked.insert(cell));
        let [from, to] = [(); 2].map(|()| Cell::new(1 + rng.below(size.0), 1 + rng.below(size.1)));
        blocked.insert(from);
        let is_free = |cell| !blocked.contains(cell);

        let (reached, reachable) = (search(from, is_free), blocked.reachable(from));
        let distance = search(from, |cell| is_free(cell) || cell == to).get(&to).copied();
        assert_eq!(blocked.distances(from, [to]), [distance]);
        assert_eq!(blocked.connects(from, to), distance.is_some());
        assert_eq!(blocked.room(from, 30), (reached.len() as u32 - 1).min(30));
        assert_eq!(reachable.count() as usize, reached.len() - 1);
        assert!(reached.keys().all(|&cell| cell == from || reachable.contains(cell)));

        let (mut seen, mut areas) = (blocked.clone(), 0);
        while let Some(start) = all_cells(size).find(|&cell| !seen.contains(cell)) {
            search(start, is_free).into_keys().for_each(|cell| seen.insert(cell));
            areas += 1;
        }
        assert_eq!(blocked.free_areas(), areas);
    }
}

#[test]
fn a_preview_is_the_board_after_the_move() {
    random_positions(random_duel, 100, |duel| {
        for direction in duel.safe_moves().iter().filter(|_| duel.outcome().is_none()) {
            let (seat, mut after) = (duel.mover(), duel.clone());
            let preview = duel.preview(seat, direction);
            after.play(direction, &mut NoDeals);
            assert_eq!(
                (&preview.blocked, preview.tail),
                (after.blocked(), after.snake(seat).tail())
            );
            assert_eq!(preview.eats, after.score(seat) > duel.score(seat));
        }
    });
}

/// The foods that lie inside the snake's loop, found by filling the outside of a drawing at twice
/// the scale, where even the gap between two touching parts of the body has cells.
fn encircled_food(duel: &Duel, seat: Seat) -> usize {
    let snake = duel.snake(seat);
    if !duel.safe_moves_of(seat).iter().any(|way| snake.head().step(way) == snake.tail()) {
        return 0;
    }
    let between = |a: Cell, b: Cell| Cell::new(a.row() + b.row(), a.column() + b.column());
    let links = snake.cells().zip(snake.cells().cycle().skip(1));
    let ring: Vec<Cell> = links.flat_map(|(a, b)| [between(a, a), between(a, b)]).collect();
    let (rows, columns) = duel.size();
    let is_on_page = |cell: Cell| cell.row() < 2 * rows + 2 && cell.column() < 2 * columns + 2;
    let outside = search(Cell::new(0, 0), |cell| is_on_page(cell) && !ring.contains(&cell));
    let is_inside = |&&cell: &&Cell| !outside.contains_key(&between(cell, cell));
    if is_inside(&&duel.snake(seat.other()).head()) {
        0
    } else {
        duel.food().iter().filter(is_inside).count()
    }
}

#[test]
fn guarded_food_is_the_food_inside_the_loop() {
    let mut rules = DuelRules::default();
    (rules.rows, rules.columns, rules.start_length) = (7, 10, 8);
    (rules.food_per_level, rules.obstacles, rules.stars) = (3, 0, 4);
    let (mut game, mut rng) = (Game::start(Duel::new(rules).unwrap(), 0), Rng::new(0));
    let (mut guarding, mut decided) = (0, 0);
    for _ in 0..200_000 {
        let (before, seat) = (game.position().clone(), game.position().mover());
        let direction = before.safe_moves().pick(&mut rng);
        if game.play(direction).is_some() {
            game.restart(rng.next_seed());
            continue;
        }
        let duel = game.position();
        let guarded = encircled_food(duel, seat);
        assert_eq!(duel.guarded_food(seat), guarded, "{seat}\n{duel}");
        let rest = (duel.food().len() - guarded) as u32;
        let is_ahead = guarded > 0 && duel.score(seat) > duel.score(seat.other()) + rest;
        assert!(is_ahead || !duel.has_decided(seat), "{seat}\n{duel}");
        if duel.scene().items == before.scene().items {
            assert_eq!(
                before.guarded_food_after(seat, direction),
                guarded,
                "{direction}\n{before}"
            );
        }
        guarding += usize::from(guarded > 0);
        decided += usize::from(duel.has_decided(seat));
    }
    assert!(guarding > 10 && decided > 0, "{guarding} {decided}");
}
