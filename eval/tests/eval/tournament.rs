//! Plans, jobs, the ledger and the standings.

use std::collections::HashMap;

use snake_agents::{Agent, Forfeit, Greedy, Random};
use snake_env::{Direction, Duel, DuelRules, Position, Record, Rng};
use snake_eval::tournament::{Entrant, Job, JobResult, Ledger, Plan, Standing};

/// Goes straight on along the edge, where no food lies, and forfeits in the given round.
#[derive(Clone)]
struct Lasts(u32);

impl Agent<Duel> for Lasts {
    fn choose(&mut self, duel: &Duel, _: &mut Rng) -> Result<Direction, Forfeit> {
        let heading = duel.snake(duel.mover()).heading();
        if duel.round() < self.0 { Ok(heading) } else { Err(Forfeit::new("tired")) }
    }
}

/// A ledger whose entrants are `greedy`, `random`, or the round in which they forfeit.
fn ledger(groups: &[&str], games: u64) -> Ledger {
    let groups = groups.iter().map(|names| names.split(' ').map(Entrant::new).collect()).collect();
    Ledger::new(Plan::new(groups, DuelRules::default(), games, 7).unwrap()).unwrap()
}

fn play(ledger: &Ledger, job: Job) -> JobResult {
    let [a, b] = job.entrants.map(|entrant| -> Box<dyn Agent<Duel>> {
        match ledger.plan().entrants[entrant].agent.as_str() {
            "greedy" => Box::new(Greedy),
            "random" => Box::new(Random),
            round => Box::new(Lasts(round.parse().unwrap())),
        }
    });
    job.play(ledger.plan(), [&*a, &*b], &|| false).unwrap().unwrap()
}

fn finished(mut ledger: Ledger) -> Ledger {
    while let Some(&job) = ledger.pending().first() {
        assert!(ledger.accept(play(&ledger, job)).unwrap());
    }
    ledger
}

fn column<T>(ledger: &Ledger, stage: usize, cell: impl Fn(&Standing) -> T) -> Vec<T> {
    ledger.tables()[stage].standings.iter().map(cell).collect()
}

#[test]
fn each_pair_plays_its_own_deals_from_both_seats_and_the_records_add_up_to_the_standings() {
    let mut ledger = ledger(&["greedy random random"], 36);
    let (mut deals, mut totals) = (HashMap::<_, Vec<_>>::new(), [(0, 0); 3]);
    for job in ledger.pending() {
        let result = play(&ledger, job);
        result.check_records().unwrap();
        for ((_, seated), text) in job.seatings().zip(&result.records) {
            let record: Record = text.parse().unwrap();
            deals.entry(record.seed()).or_default().push(seated);
            for (seat, entrant) in seated.into_iter().enumerate() {
                let end = record.result();
                totals[entrant].0 += end.winner.map_or(1, |won| 3 * u64::from(won.index() == seat));
                totals[entrant].1 += u64::from(end.food[seat]);
            }
        }
        ledger.accept(result).unwrap();
    }
    assert_eq!(deals.len(), 3 * 18);
    assert!(deals.values().all(|games| games[..] == [games[0], [games[0][1], games[0][0]]]));
    assert!(ledger.games().map(|game| game.1).eq(1..=108));
    let table = &ledger.tables()[0];
    assert!(table.standings.is_sorted_by_key(|one| std::cmp::Reverse((one.points, one.food))));
    for (one, row) in table.standings.iter().zip(&table.cross_table) {
        assert_eq!((one.points, one.food), totals[one.entrant]);
        assert_eq!(row.iter().map(|results| results.points()).sum::<u64>(), one.points);
    }
}

#[test]
fn results_count_once_in_any_order_and_only_in_their_own_tournament() {
    let fresh = || ledger(&["greedy random 9", "random greedy"], 4);
    let (mut shuffled, mut rng) = (fresh(), Rng::new(1));
    while let pending @ [_, ..] = &shuffled.pending()[..] {
        let result = play(&shuffled, pending[rng.below(pending.len())]);
        let sent = serde_json::to_string(&result).unwrap();
        assert!(ledger(&["greedy random 8", "random greedy"], 4).accept(result.clone()).is_err());
        assert!(shuffled.accept(serde_json::from_str(&sent).unwrap()).unwrap());
        assert!(!shuffled.accept(result).unwrap());
    }
    assert_eq!(shuffled.tables(), finished(fresh()).tables());
}

/// Each game's white and pink, whether it is of the final, and its result.
fn games_by_name(ledger: &Ledger) -> Vec<String> {
    let plan = ledger.plan();
    let describe = |(stage, _, seated, game): (usize, u64, [usize; 2], _)| {
        let names = seated.map(|one| &plan.entrants[one].name);
        format!("{names:?} {} {game:?}", stage == plan.groups.len())
    };
    let mut games: Vec<_> = ledger.games().map(describe).collect();
    games.sort();
    games
}

#[test]
fn the_games_of_a_pair_depend_neither_on_the_others_nor_on_the_order() {
    let few = games_by_name(&finished(ledger(&["greedy random"], 36)));
    let many = games_by_name(&finished(ledger(&["9 random 5 greedy"], 36)));
    assert!(few.iter().all(|game| many.contains(game)));
}

#[test]
fn a_revised_plan_plays_only_what_it_lacks_and_ends_as_a_fresh_one_does() {
    let (mut old, mut journal) = (ledger(&["greedy 5 7", "random 9"], 36), Vec::new());
    while let Some(&job) = old.pending().first() {
        journal.push(play(&old, job));
        old.accept(journal[journal.len() - 1].clone()).unwrap();
    }
    let fresh = ledger(&["3 7 greedy", "random 9"], 36);
    let mut plan = fresh.plan().clone();
    let kept = old.revise(&mut plan, &[Some(2), None, Some(1), Some(3), Some(4)]);
    let mut revised = Ledger::keeping(plan, &kept).unwrap();
    assert!(revised.wants(&journal[0]).is_err());
    journal.into_iter().for_each(|result| _ = revised.accept(result).unwrap());

    let missing = revised.pending();
    assert!(missing.iter().all(|job| job.entrants[0] == 0 && job.first_game > 5 * 36));
    missing.into_iter().for_each(|job| _ = revised.accept(play(&revised, job)).unwrap());
    assert_eq!(revised.pending(), [], "the final is as it was");
    assert_eq!(games_by_name(&revised), games_by_name(&finished(fresh)));
}

#[test]
fn grades_follow_the_rank_and_ties_share_both() {
    let distinct = finished(ledger(&["2 3 4 5 6 7 8 9 10 11"], 2));
    assert_eq!(
        column(&distinct, 0, |one| one.grade.unwrap()),
        [100, 90, 80, 70, 70, 60, 60, 50, 40, 30]
    );
    let tied = finished(ledger(&["2 3 2 3"], 2));
    assert_eq!(
        column(&tied, 0, |one| (one.rank, one.grade.unwrap())),
        [(1, 100), (1, 100), (3, 60), (3, 60)]
    );
}

#[test]
fn bots_that_cannot_run_score_nothing_even_against_each_other() {
    let played = finished(ledger(&["0 0 2 3"], 2));
    assert_eq!(
        column(&played, 0, |one| (one.points, one.grade.unwrap(), one.elo.is_some())),
        [(18, 100, true), (12, 80, true), (0, 0, false), (0, 0, false)]
    );
}

#[test]
fn every_champion_that_ran_plays_the_final() {
    let played = finished(ledger(&["2 5 3", "2 2", "0 0"], 2));
    assert_eq!(column(&played, 3, |one| one.name.clone()), ["5", "2#2", "2#3"]);
    assert_eq!(column(&played, 3, |one| (one.games, one.grade)), [(4, None); 3]);
    assert_eq!(column(&finished(ledger(&["0 0", "0 2"], 2)), 2, |one| one.entrant), [3]);
}

#[test]
fn a_copy_never_takes_a_name_that_was_given() {
    let ledger = ledger(&["a a a#2 a"], 2);
    let names: Vec<_> = ledger.plan().entrants.iter().map(|one| &one.name).collect();
    assert_eq!(names, ["a", "a#3", "a#2", "a#4"]);
}
