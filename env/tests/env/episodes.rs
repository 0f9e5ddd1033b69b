//! `Env`: endings, rewards and whose side an observation takes.

use snake_env::Direction::*;
use snake_env::*;

use crate::support::*;

/// An opponent that never answers.
#[derive(Clone)]
pub struct Silent;

impl Opponent<Duel> for Silent {
    fn reply<'a>(&mut self, _: impl Iterator<Item = Turn<'a, Duel>>) {}
}

/// Rewards that add up exactly, and in which each event can be told from the others.
fn telling_rewards() -> EnvSettings {
    let mut settings = EnvSettings::default();
    let rewards = &mut settings.rewards;
    (rewards.win, rewards.loss, rewards.draw) = (512.0, -256.0, 128.0);
    (rewards.food, rewards.opponent_food) = (8.0, -1.0);
    settings
}

fn assert_each_seat_is_paid_once<O: Opponent<Duel>>(mut env: Env<Duel, O>) {
    let (mut rng, mut results) = (Rng::new(0), [0; 3]);
    for seed in 0..400 {
        env.reset(seed);
        let (mut totals, mut steps) = ([0.0; 2], 0);
        let last = loop {
            let seat = env.seat();
            assert_eq!(seat, env.position().mover());
            let step = env.step(hungry_move(env.position(), &mut rng)).1;
            assert_eq!(
                env.observation().as_slice().unwrap(),
                observe(env.observer(), env.position(), env.seat())
            );
            steps += 1;
            assert_eq!((step.info.seat, step.info.steps), (seat, steps));
            assert_eq!(step.reward, step.info.rewards[seat.index()]);
            totals = [0, 1].map(|seat| totals[seat] + step.info.rewards[seat]);
            if step.is_last() {
                break step;
            }
        };
        assert!(last.terminated && !last.truncated);
        for seat in Seat::BOTH {
            let result =
                last.info.outcome.unwrap().winner.map_or(2, |winner| usize::from(winner != seat));
            let [own, other] =
                [seat, seat.other()].map(|seat| last.info.scores[seat.index()] as f32);
            assert_eq!(totals[seat.index()], [512.0, -256.0, 128.0][result] + 8.0 * own - other);
            results[result] += 1;
        }
        let again = env.step(Up).1;
        assert_eq!(
            (again.info.rewards, again.terminated, again.info.steps),
            ([0.0; 2], true, steps)
        );
    }
    assert!(results.iter().all(|&count| count > 0), "{results:?}");
}

#[test]
fn each_seat_gets_its_final_reward_exactly_once() {
    let mut rules = *small_duel().rules();
    rules.idle_limit = 6;
    let template = Duel::new(rules).unwrap();
    let careful = |duel: &Duel, rng: &mut Rng| match duel.round() {
        1 => duel.safe_moves().pick(rng),
        _ => hungry_move(duel, rng),
    };
    assert_each_seat_is_paid_once(Env::new(template.clone(), telling_rewards()).unwrap());
    assert_each_seat_is_paid_once(Env::against(template, telling_rewards(), careful).unwrap());
}

#[test]
fn starving_truncates_and_dying_terminates() {
    let hungry: Solo = ">>>>W.\n*.....\nidle=23".parse().unwrap();
    let mut env = Env::new(hungry.clone(), EnvSettings::default()).unwrap();
    for (action, expected) in [(Right, (false, true, 0.0)), (Up, (true, false, -1.0))] {
        env.reset_to(hungry.clone(), 0).unwrap();
        let step = env.step(action).1;
        assert_eq!((step.terminated, step.truncated, step.reward), expected);
    }
    assert!(env.reset_to(Solo::default(), 0).is_err());
}

#[test]
fn an_opponent_that_forfeits_loses_from_either_seat() {
    for seat in Seat::BOTH {
        let mut settings = EnvSettings::default();
        settings.seat = Some(seat);
        let step = Env::against(Duel::default(), settings, Silent).unwrap().step(Left).1;
        assert_eq!(
            step.info.outcome,
            Some(Outcome { winner: Some(seat), ending: Ending::Forfeit })
        );
        assert_eq!((step.info.seat, step.reward, step.terminated), (seat, 1.0, true));
    }
}

#[test]
fn a_seed_deals_the_same_game_as_without_an_environment() {
    let mut env = Env::new(Duel::default(), EnvSettings::default()).unwrap();
    env.reset(9);
    assert_eq!(env.position(), Game::start(Duel::default(), 9).position());
}

fn follow_tail(duel: &Duel, _: &mut Rng) -> Direction {
    let snake = duel.snake(duel.mover());
    snake.head().direction_to(snake.tail()).unwrap_or(Up)
}

/// Plays on from a ring of white's, and returns the last step.
fn play_ring(learner: Seat, share: f64, seed: u64) -> Step {
    let board = format!("W<<.v<\nv*^.>P\n>>^...\nturn={learner}");
    let (ring, mut settings): (Duel, _) = (board.parse().unwrap(), EnvSettings::default());
    settings.early_ending.share = share;
    let mut env = Env::against(ring.clone(), settings, follow_tail).unwrap();
    env.reset_to(ring, seed).unwrap();
    let steps =
        std::iter::repeat_with(|| env.step(follow_tail(env.position(), &mut Rng::new(0))).1);
    steps.into_iter().find(Step::is_last).unwrap()
}

#[test]
fn a_decided_duel_ends_early_only_if_asked() {
    let ending = |step: &Step| step.info.outcome.unwrap().ending;
    let real = play_ring(Seat::White, 0.0, 0);
    assert_eq!((ending(&real), real.info.steps, real.reward), (Ending::Timeout, 200, 1.0));
    let lost = play_ring(Seat::Pink, 1.0, 0);
    assert_eq!(
        (ending(&lost), lost.info.steps, lost.reward, lost.terminated),
        (Ending::Decided, 1, -1.0, true)
    );

    let won: Vec<Step> = (0..400).map(|seed| play_ring(Seat::White, 1.0, seed)).collect();
    assert!(won.iter().all(|step| ending(step) == Ending::Decided && step.reward == 1.0));
    assert!((3400..4600).contains(&won.iter().map(|step| step.info.steps).sum::<u32>()));
    let early =
        (0..400).filter(|&seed| ending(&play_ring(Seat::Pink, 0.25, seed)) == Ending::Decided);
    assert!((70..130).contains(&early.count()));
}

#[test]
fn only_moves_against_the_one_way_streets_pay_wrong_way() {
    use snake_env::Direction::{Down, Left, Right, Up};
    let mut settings = snake_env::EnvSettings::default();
    (settings.rewards.food, settings.rewards.step, settings.rewards.wrong_way) = (0.0, 0.25, -1.0);
    let mut env = snake_env::Env::new(snake_env::Solo::default(), settings).unwrap();
    // From (1, 5): along an odd row, down an even column, then against an even row and an odd column.
    let rewards =
        [Right, Down, Right, Down, Left, Down, Left, Up].map(|way| env.step(way).1.reward);
    assert_eq!(rewards, [0.25, 0.25, -0.75, -0.75, -0.75, 0.25, 0.25, 0.25]);
}
