//! The causes of losses, in games that go on from a drawn position.

use std::ops::ControlFlow;

use snake_agents::{Agent, Forfeit, Greedy, Random};
use snake_env::Direction::{self, Down, Left, Right, Up};
use snake_env::{Duel, DuelRules, Position, Record, Rng, Solo};
use snake_eval::{LossCause, Match};

/// Makes its moves over and over, and forfeits if it has none.
#[derive(Clone)]
struct Script(Vec<Direction>);

impl Agent<Duel> for Script {
    fn choose(&mut self, _: &Duel, _: &mut Rng) -> Result<Direction, Forfeit> {
        let next = *self.0.first().ok_or(Forfeit::new("has no moves"))?;
        self.0.rotate_left(1);
        Ok(next)
    }
}

/// Why white loses from `board`, where the target is 6.
#[track_caller]
fn cause(board: &str, white: &[Direction], pink: &[Direction]) -> LossCause {
    let mut rules = DuelRules::default();
    rules.target = 6;
    let start = Duel::parse(board, rules).unwrap();
    let (white, pink) = (Script(white.into()), Script(pink.into()));
    let summary = Match::new(&start, &white).against(&pink).games(1).resumed().summary().unwrap();
    *summary.loss_causes.keys().next().expect("white loses")
}

#[test]
fn a_leader_that_circles_wins_by_a_ring_only_with_a_food_inside() {
    let ring = "
        . . . . . . . .
        . > > v . . . .
        . ^ * v . . . .
        . ^ P < . . . .
        . . . . . . . .
        . . . . > > W .
        idle=190";
    let (white, pink) = ([Up, Left, Down, Right], [Left, Up, Up, Right, Right, Down, Down, Left]);
    assert_eq!(cause(ring, &white, &pink), LossCause::OutRaced);
    // With four foods to pink's five, the one in the ring would have made white level.
    let close = ". . . . . . . . . .
        . > > v . . . . . .
        . ^ * v . . . . . .
        . ^ P < . . . . . .
        . . . . . . > > v .
        . . . . . . ^ . v .
        . . . . . . . W < .
        idle=190";
    let round = [Left, Up, Up, Right, Right, Down, Down, Left];
    assert_eq!(cause(close, &round, &pink), LossCause::Ringed);
    assert_eq!(cause(&close.replace(". ^ . v .", ". . . v ."), &round, &pink), LossCause::OutRaced);
    let food_outside = ring.replace(". ^ * v . . . .", ". ^ . v . . * .");
    assert_eq!(cause(&food_outside, &white, &pink), LossCause::Standoff);

    let food_ahead =
        ring.replace(". . . . . . . .\n        . . . . >", ". . * . . . . .\n. . . . >");
    assert_eq!(cause(&food_ahead, &white, &[Down]), LossCause::OutRaced);
    assert_eq!(cause(ring, &[Down], &pink), LossCause::OwnMistake);
    assert_eq!(cause(ring, &[], &pink), LossCause::Forfeit);
}

#[test]
fn a_snake_without_a_safe_move_was_trapped_only_if_the_other_shut_it_in() {
    let by_pink = "
        > > W . v < < .
        P < < < < . * .
        . . . . . . . .
        . . . . . . . .";
    assert_eq!(cause(by_pink, &[Right], &[Down]), LossCause::Trapped);
    let by_itself = "
        . W . . . . . .
        > ^ . . . . * .
        ^ . . . . . . .
        ^ . . . . . . .
        ^ . . > > P . .";
    assert_eq!(cause(by_itself, &[Left], &[Right]), LossCause::OwnMistake);
}

#[test]
fn every_loss_has_one_cause() {
    let duel = Match::new(&Duel::default(), &Greedy).against(&Greedy).games(200).summary().unwrap();
    assert_eq!(duel.loss_causes.values().sum::<u64>(), duel.results.losses);
    let solo = Match::new(&Solo::default(), &Random).games(200).summary().unwrap();
    assert_eq!(solo.loss_causes.values().sum::<u64>(), 200);
    for summary in [&duel, &solo] {
        assert!(summary.loss_causes.keys().all(|it| LossCause::of(summary.game).contains(it)));
    }
    assert_eq!(solo.loss_causes[&LossCause::Starved], solo.truncated);
}

#[test]
fn a_resumed_game_has_a_record_that_replays() {
    let start: Duel =
        ". * . . . .\n. . > > W .\n. . . . . .\n> > P . . .\nround=7".parse().unwrap();
    let series = Match::new(&start, &Greedy).against(&Greedy).games(20).resumed();
    let check = |_, game: &snake_eval::PlayedGame| {
        let read: Record = game.record(&start, ["a", "b"]).to_string().parse().unwrap();
        assert_eq!(read.scenes().next(), Some(start.scene()));
        assert_eq!((read.result().food, read.result().rounds), (game.food, game.rounds));
        ControlFlow::Continue(())
    };
    assert_eq!(series.play(check).unwrap().games, 20);
}
