//! A batch of either game behind one interface.

use snake_arena::agents::Lineup;
use snake_arena::env::{
    AnyRules, Batch, Direction, EnvSettings, Error, Scene, Seat, Step, with_game,
};
use snake_arena::{AgentSpec, Playable, Roster};

use crate::infos::Standing;

/// What Python needs of a [`Batch`]. Each `out` takes the observations of all games.
pub trait Games: Send + Sync {
    fn observation_shape(&self) -> &[usize];
    fn reset(&mut self, seeds: &[u64], out: &mut [f32]);
    fn step_into(&mut self, actions: &[Direction], out: &mut [f32]);
    fn step_or_restart(&mut self, actions: &[Option<Direction>], out: &mut [f32]);
    fn steps(&self) -> &[Step];
    fn seat(&self, game: usize) -> Seat;
    fn observe(&self, game: usize, seat: Seat, out: &mut [f32]);
    fn standing(&self, game: usize, seat: Seat) -> Standing;
    /// How each game stands for the seat that moves next.
    fn standings(&self) -> Vec<Standing>;
    /// Writes the observation on which a restarted game ended, and tells how it stood then.
    fn ending(&self, game: usize, out: &mut [f32]) -> Standing;
    fn scene(&self, game: usize) -> Scene;
    fn text(&self, game: usize) -> String;
    fn store(&self) -> Vec<u8>;
    fn restore(&mut self, stored: &[u8]) -> Result<(), Error>;
}

/// `count` games against a weighted mix of `opponents`, or with every seat left to the caller.
pub fn start(
    rules: AnyRules,
    settings: EnvSettings,
    opponents: Option<&[(AgentSpec, f64)]>,
    count: usize,
    is_parallel: bool,
) -> Result<Box<dyn Games>, Error> {
    with_game!(rules, |template| {
        let lineup = opponents.map(|members| lineup(members, &template)).transpose()?;
        let mut batch = Batch::with_opponent(template, settings, count, 0, lineup)?;
        batch.set_parallel(is_parallel);
        Ok(Box::new(batch))
    })
}

fn lineup<P: Playable>(members: &[(AgentSpec, f64)], template: &P) -> Result<Lineup<P>, Error> {
    let roster = Roster::default();
    let build = |(spec, weight): &(AgentSpec, f64)| Ok((roster.build(spec, template)?, *weight));
    Lineup::weighted(members.iter().map(build).collect::<Result<_, Error>>()?)
}

impl<P: Playable> Games for Batch<P, Lineup<P>> {
    fn observation_shape(&self) -> &[usize] {
        self.observer().shape()
    }

    fn reset(&mut self, seeds: &[u64], out: &mut [f32]) {
        self.reset_each(|game| seeds[game]);
        out.copy_from_slice(self.observations().as_slice().expect("they are contiguous"));
    }

    fn step_into(&mut self, actions: &[Direction], out: &mut [f32]) {
        self.step_into(actions, out);
    }

    fn step_or_restart(&mut self, actions: &[Option<Direction>], out: &mut [f32]) {
        self.step_or_restart(actions, out);
    }

    fn steps(&self) -> &[Step] {
        self.steps()
    }

    fn seat(&self, game: usize) -> Seat {
        self.seat(game)
    }

    fn observe(&self, game: usize, seat: Seat, out: &mut [f32]) {
        self.observer().write(self.position(game), seat, out);
    }

    fn standing(&self, game: usize, seat: Seat) -> Standing {
        let position = self.position(game);
        Standing::of(position, seat, position.mask(seat))
    }

    fn standings(&self) -> Vec<Standing> {
        let masks = self.masks().iter().enumerate();
        masks
            .map(|(game, &mask)| Standing::of(self.position(game), self.seat(game), mask))
            .collect()
    }

    fn ending(&self, game: usize, out: &mut [f32]) -> Standing {
        let info = self.steps()[game].info;
        let mask = self.final_observation(game, out);
        Standing { seat: info.seat, mask, food: info.scores, outcome: info.outcome }
    }

    fn scene(&self, game: usize) -> Scene {
        self.position(game).scene()
    }

    fn text(&self, game: usize) -> String {
        self.position(game).to_string()
    }

    fn store(&self) -> Vec<u8> {
        postcard::to_stdvec(&self.state()).expect("games are plain data")
    }

    fn restore(&mut self, stored: &[u8]) -> Result<(), Error> {
        let damaged = |cause| Error::Invalid(format!("the stored games are damaged: {cause}"));
        self.restore(postcard::from_bytes(stored).map_err(damaged)?).map(drop)
    }
}
