//! Teachers and rewinds.

use snake_agents::{Agent, Greedy};
use snake_env::{Game, Position, Rng, Solo, SoloRules};
use snake_train::{Device, NeuralAgent};

use crate::support::{DUEL, SOLO, config, curve, last_model, train, train_until, trained, weights};

/// How often a model with these settings plays the move of `greedy`, in the games of `greedy`.
fn agreement(changes: &str) -> f64 {
    // Nothing is paid, so there is only the teacher to learn from.
    let run = trained(&format!(
        "{SOLO} env.observation=grid env.rewards={{win=0,loss=0,food=0}} steps=40000 games_at_once=32 shards=2 \
         log_every=1e6 eval.every=1e6 network.hidden=[64] optimizer.learning_rate=0.005 pqn.batch=64 ppo.batch=64 \
         dqn={{replay=4000,batch=64,update_every=64}} {changes}"
    ));
    let mut rules = SoloRules::default();
    (rules.rows, rules.columns, rules.start_length) = (4, 5, 2);
    let template = Solo::new(rules).unwrap();
    let mut agent =
        NeuralAgent::new(&last_model(run.path()), &template, &Device::default()).unwrap();
    let (mut agreed, rng) = (0, &mut Rng::new(0));
    for seed in 0..100 {
        let mut game = Game::start(template.clone(), seed);
        for _ in 0..3 {
            let taught = Greedy.choose(game.position(), rng).unwrap();
            agreed += u32::from(agent.choose(game.position(), rng).unwrap() == taught);
            game.play(taught);
        }
    }
    f64::from(agreed) / 300.0
}

#[test]
fn every_learner_takes_up_its_teachers_moves() {
    for algorithm in ["dqn", "pqn", "ppo"] {
        let [untaught, taught] = ["", "teacher={agent='greedy',weight=5}"]
            .map(|teacher| agreement(&format!("algorithm={algorithm} {teacher}")));
        assert!(untaught < 0.7 && taught > 0.9, "{algorithm}: {untaught}, {taught}");
    }
}

#[test]
fn the_teacher_fades_and_one_that_cannot_play_is_an_error() {
    let run = trained(&format!("{SOLO} teacher={{agent='greedy',steps=800}}"));
    let weights = curve(run.path(), "teacher_weight");
    assert!(
        weights[0] > 0.7 && weights.is_sorted_by(|a, b| a >= b) && weights[3] == 0.0,
        "{weights:?}"
    );

    let folder = tempfile::tempdir().unwrap();
    let error =
        train_until(folder.path(), &config(&format!("{SOLO} teacher.agent=dead")), u64::MAX)
            .unwrap_err();
    assert!(
        error
            .to_string()
            .contains("`teacher.agent` keeps forfeiting, 20 of its last 20 moves (never started)"),
        "{error}"
    );
}

#[test]
fn rewound_games_are_counted_apart_and_never_reach_an_evaluation() {
    // The weights stay as they began, so both runs evaluate the same model.
    let [plain, rewound] =
        ["", "rewinds={share=0.9,moves=2,swap=0.3} teacher.agent=greedy"].map(|aids| {
            let folder = tempfile::tempdir().unwrap();
            let report = train(
                folder.path(),
                &config(&format!("{DUEL} optimizer.learning_rate=0 eval.final_games=50 {aids}")),
            );
            (folder, report.results[0].summary.clone())
        });
    assert_eq!((plain.1.score, plain.1.mean_moves), (rewound.1.score, rewound.1.mean_moves));
    let total = |run: &tempfile::TempDir, name| curve(run.path(), name).iter().sum::<f64>();
    assert!(total(&rewound.0, "rewound_episodes") > total(&rewound.0, "episodes"));
    assert!(total(&rewound.0, "episodes") < total(&plain.0, "episodes"));
}

#[test]
fn a_model_names_its_aids_and_those_of_the_model_that_it_started_from() {
    let source = trained(&format!("{SOLO} teacher.agent=greedy rewinds.share=0.5"));
    let (folder, mut later) =
        (tempfile::tempdir().unwrap(), config(&format!("{SOLO} teacher.agent=random")));
    later.init = Some(source.path().into());
    train_until(folder.path(), &later, 100).unwrap();
    let first = weights(&last_model(source.path()));
    drop(source);
    train(folder.path(), &later);
    let model = last_model(folder.path());
    let expected =
        ["taught by greedy", "rewinds", "features that plan (moves-v1)", "taught by random"];
    assert_eq!(model.info().aids.all, expected);
    assert_ne!(weights(&model), first);
}

#[test]
fn each_aid_is_listed_in_the_result_and_the_model_exactly_when_it_was_used() {
    let unaided = "steps=7 env={observation='board',early_ending={share=0}}";
    let duel = format!("{DUEL} {unaided} env.rewards={{food=0,opponent_food=0}}");
    let solo = format!("{SOLO} {unaided} env.early_ending.share=1");
    let cases: [(&str, &str, &[&str]); 13] = [
        (&duel, "", &[]),
        (&duel, "teacher={agent='greedy',weight=0} rewinds.swap=1", &[]),
        (&duel, "teacher.agent=greedy", &["taught by greedy"]),
        (&duel, "rewinds.share=0.1", &["rewinds"]),
        (&duel, "rewinds={share=0.1,swap=0.1}", &["rewinds", "rewinds in the winner's seat"]),
        (&duel, "env.early_ending.share=0.1", &["early endings"]),
        (&duel, "env.rewards.food=0.1", &["shaped rewards"]),
        (&duel, "env.rewards.food=0.1 shaping=0", &[]),
        (&duel, "env.observation=moves", &["features that plan (moves-v1)"]),
        (&duel, "starts.random=1", &["random starts"]),
        (&duel, "starts.ring={start=1,end=0}", &["ring starts"]),
        (&solo, "", &[]),
        (&solo, "env.rewards.wrong_way=-0.1", &["shaped rewards"]),
    ];
    for (game, change, expected) in cases {
        let run = trained(&format!("{game} {change}"));
        let result = std::fs::read(run.path().join("result.json")).unwrap();
        let result: serde_json::Value = serde_json::from_slice(&result).unwrap();
        assert_eq!(result["aids"], serde_json::json!(expected), "{change}");
        assert_eq!(last_model(run.path()).info().aids.all, expected, "{change}");
    }
}
