//! A step allocates nothing, even when it deals a level or restarts a game.

use std::alloc::{GlobalAlloc, Layout, System};

use snake_env::*;

use crate::support::*;

thread_local! {
    static ALLOCATIONS: std::cell::Cell<u64> = const { std::cell::Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call is passed on unchanged to the system's allocator.
#[expect(unsafe_code, reason = "an allocator cannot be written without it")]
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn without_allocating<T>(work: impl FnOnce() -> T) -> T {
    let before = ALLOCATIONS.get();
    let result = work();
    assert_eq!(ALLOCATIONS.get(), before);
    result
}

fn assert_steps_do_not_allocate<P: TurnBased>(template: P, kind: Observation) {
    let opponent = Some(|position: &P, rng: &mut Rng| position.safe_moves().pick(rng));
    let mut game = Game::start(template.clone(), 0);
    let mut env = Env::with_opponent(template.clone(), observing(kind), opponent).unwrap();
    let mut batch: Batch<P, _> =
        Batch::with_opponent(template, observing(kind), 70, 0, opponent).unwrap();
    let mut rng = Rng::new(0);
    for seed in 0..300 {
        let [first, second] =
            [game.position(), env.position()].map(|position| hungry_move(position, &mut rng));
        let actions: Vec<_> =
            (0..70).map(|game| hungry_move(batch.position(game), &mut rng)).collect();
        without_allocating(|| {
            if game.play(first).is_some() {
                game.restart(seed);
            }
            if env.step(second).1.is_last() {
                env.reset(seed);
            }
            batch.step(&actions);
        });
    }
}

#[test]
fn steps_do_not_allocate() {
    on_threads(1, || {
        for kind in
            [Observation::Planes, Observation::Grid, Observation::Window, Observation::Moves]
        {
            assert_steps_do_not_allocate(small_duel(), kind);
            assert_steps_do_not_allocate(Solo::default(), kind);
        }
    });
}
