//! What the search for Battlesnake promises, whatever its network.

use snake_arena::env::battlesnake::Mode;
use snake_arena::env::{
    Battlesnake, BattlesnakeRules, Direction, Game, GameState, Moves, Rng, by_seat,
};
use snake_arena::{Roster, presets};
use snake_train::{Device, NeuralAgent, SimultaneousSearch};

/// The viewer's moves after which `holds`, whichever of their four moves the others make.
fn always(board: &Battlesnake, holds: impl Fn(&Battlesnake) -> bool) -> Moves {
    let after = |way: Direction, code: usize| {
        let (mut after, mut moves) = (board.clone(), [Some(way); 8]);
        board
            .rivals(board.viewer())
            .enumerate()
            .for_each(|(at, rival)| moves[rival] = Some(Direction::STRAIGHT[code >> (2 * at) & 3]));
        after.play(moves);
        after
    };
    Direction::STRAIGHT
        .into_iter()
        .filter(|&way| (0..64).all(|code| holds(&after(way, code))))
        .collect()
}

#[test]
fn it_takes_a_forced_win_avoids_a_loss_in_one_and_mixes_where_it_must_guess() {
    let config =
        presets::resolve(Some("battlesnake"), "network.hidden = [8]".parse().unwrap()).unwrap();
    let template = Battlesnake::default();
    let model = Roster::default().trainer(&config, &template).unwrap().build().unwrap().model();
    let network = NeuralAgent::new(&model, &template, &Device::default()).unwrap();
    let search = SimultaneousSearch::new(&model, network, 8).unwrap();
    let (mut rng, mut wins, mut dodges, mut mixed) = (Rng::new(1), 0, 0, 0);
    for seed in 0..300 {
        let rules = BattlesnakeRules::default()
            .with_size(7)
            .with_snakes(2 + seed % 3)
            .with_mode(Mode::ALL[seed / 3 % 3]);
        let mut game = Game::start(Battlesnake::new(rules).unwrap(), seed as u64);
        while game.position().ending().is_none()
            && game.position().is_living(game.position().viewer())
        {
            let (board, me) = (game.position(), game.position().viewer());
            let (winning, surviving) = (
                always(board, |after| after.living().eq([me])),
                always(board, |after| after.is_living(me)),
            );
            let mut choose = || search.search(board, &mut rng, |evaluations| evaluations >= 8).0;
            let choice = choose();
            assert!(
                [winning, surviving].iter().all(|moves| moves.is_empty() || moves.contains(choice)),
                "{board}"
            );
            wins += usize::from(!winning.is_empty() && winning != surviving);
            dodges += usize::from(!surviving.is_empty() && surviving != board.safe_moves(me));
            mixed += usize::from(surviving.is_empty() && (0..10).any(|_| choose() != choice));
            game.apply(by_seat(board, |snake| Some(board.safe_moves(snake).pick(&mut rng))));
        }
    }
    assert!(wins > 0 && dodges > 100 && mixed > 10, "{wins} {dodges} {mixed}");
}
