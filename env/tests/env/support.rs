//! Random rules, players that eat, and other things that several tests need.

use snake_env::*;

/// Tiny crowded boards mostly, and now and then the largest.
fn random_side(rng: &mut Rng, least: usize) -> usize {
    match rng.below(10) {
        0 => MAX_SIDE,
        1..=3 => least + rng.below(3),
        _ => least + rng.below(14),
    }
}

pub fn random_duel(rng: &mut Rng) -> Duel {
    let mut rules = DuelRules::default();
    (rules.rows, rules.columns) = (random_side(rng, 3), random_side(rng, 4));
    if rng.chance(0.03) {
        (rules.rows, rules.columns) = (MAX_SIDE, MAX_SIDE);
    }
    let mut up_to =
        |usual: usize, most: usize| if rng.chance(0.05) { most } else { rng.below(usual + 1) };
    rules.start_length = 3 + up_to(2, 60).min(rules.columns - 4);
    rules.food_per_level = 1 + up_to(4, 63);
    rules.target = 1 + up_to(20, 40) as u32;
    rules.obstacles = up_to(8, 256);
    (rules.speed_props, rules.stars) = (up_to(3, 8), up_to(4, 8));
    rules.speed_rounds = up_to(12, 1_000_000) as u32;
    rules.idle_limit = 1 + up_to(80, 200) as u32;
    Duel::new(rules).unwrap()
}

pub fn random_solo(rng: &mut Rng) -> Solo {
    let mut rules = SoloRules::default();
    (rules.rows, rules.columns) = (random_side(rng, 2), random_side(rng, 2));
    rules.start_length = 1 + rng.below(rules.columns.min(6));
    rules.follow_tail = rng.chance(0.5);
    rules.starvation_limit = rng.chance(0.5).then(|| 1 + rng.below(60) as u32);
    Solo::new(rules).unwrap()
}

/// Mostly heads for something to eat, sometimes wanders, and rarely asks for any move at all.
pub fn hungry_move<P: Position>(position: &P, rng: &mut Rng) -> Direction {
    let (safe, head) = (position.safe_moves(), position.snake(position.mover()).head());
    if rng.chance(0.004) {
        return Moves::ALL.pick(rng);
    } else if rng.chance(0.15) {
        return safe.pick(rng);
    }
    let items = position.scene().items;
    let distance = |way: &Direction| {
        let edible = items.iter().filter(|item| item.0 != Item::Obstacle);
        edible.map(|item| head.step(*way).manhattan(item.1)).min()
    };
    safe.iter().min_by_key(distance).unwrap_or(Direction::Up)
}

/// Shows `visit` each position of a game between hungry players, and returns its moves.
pub fn play_hungrily<P: Position>(
    template: &P,
    seed: u64,
    mut visit: impl FnMut(&P),
) -> Vec<Direction> {
    let (mut game, mut rng) = (Game::start(template.clone(), seed), Rng::new(!seed));
    let mut moves = Vec::new();
    visit(game.position());
    while game.position().outcome().is_none() && moves.len() < 1500 {
        let direction = hungry_move(game.position(), &mut rng);
        moves.push(direction);
        game.play(direction);
        visit(game.position());
    }
    moves
}

/// Shows `visit` every position of `games` games, each by other rules.
pub fn random_positions<P: Position>(
    template: fn(&mut Rng) -> P,
    games: u64,
    mut visit: impl FnMut(&P),
) {
    for seed in 0..games {
        play_hungrily(&template(&mut Rng::new(derive_seed(1, seed))), seed, &mut visit);
    }
}

pub fn all_cells((rows, columns): (usize, usize)) -> impl Iterator<Item = Cell> + Clone {
    (1..=rows).flat_map(move |row| (1..=columns).map(move |column| Cell::new(row, column)))
}

/// A duel on a small board with much eating, so that its games are short.
pub fn small_duel() -> Duel {
    let mut rules = DuelRules::default();
    (rules.rows, rules.columns, rules.food_per_level, rules.obstacles) = (8, 9, 2, 3);
    (rules.target, rules.idle_limit, rules.speed_rounds) = (6, 12, 5);
    Duel::new(rules).unwrap()
}

pub fn observing(observation: Observation) -> EnvSettings {
    EnvSettings::default().with_observation(observation)
}

pub fn observe<P: TurnBased>(observer: &Observer, position: &P, seat: Seat) -> Vec<f32> {
    let mut values = vec![f32::NAN; observer.len()];
    observer.write(position, seat, &mut values);
    values
}

pub fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

/// `text` with a few symbols dropped, added or changed.
pub fn mangle(text: &str, rng: &mut Rng) -> String {
    let strangers: Vec<char> = "0123456789 ,=\n.WPv<>^*#SX-\"é".chars().collect();
    let mut symbols: Vec<char> = text.chars().collect();
    for _ in 0..=rng.below(3) {
        let (place, stranger) = (rng.below(symbols.len()), strangers[rng.below(strangers.len())]);
        match rng.below(4) {
            0 => _ = symbols.remove(place),
            1 => symbols.insert(place, stranger),
            _ => symbols[place] = stranger,
        }
    }
    symbols.into_iter().collect()
}
