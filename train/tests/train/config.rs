//! Settings as people write them.

use snake_train::config::{parse_table, read_table};
use snake_train::{Config, Error};

use crate::support::{DUEL, SOLO, config, curve, mangled, train_until, trained, try_config};

#[test]
fn other_spellings_read_like_clean_ones() {
    let clean = config(&format!(
        "{DUEL} steps=1000000 gamma=1.0 algorithm='pqn' dqn.n_step=2 dqn.double=false network.hidden=[5]"
    ));
    for steps in ["1e6", "1_000_000", "1000000.0", "'1000000'"] {
        let sloppy = format!(
            "{DUEL} Steps={steps} gamma=1 algorithm=PQN DQN.n-step=2 dqn.double=False network.hidden=5 env.observation=Moves-V1"
        );
        assert_eq!(config(&sloppy), clean);
    }
}

#[test]
fn files_in_any_usual_encoding_read_alike() {
    let clean = config(DUEL);
    let text = format!("# größe\n\n{}", clean.to_toml().unwrap()).replace('\n', "\r\n");
    let utf16 = |order: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").encode_utf16().flat_map(order).collect::<Vec<_>>()
    };
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("settings.toml");
    for bytes in
        [format!("\u{feff}{text}").into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]
    {
        std::fs::write(&path, bytes).unwrap();
        assert_eq!(Config::from_table(read_table(&path).unwrap()).unwrap(), clean);
    }
}

#[test]
fn pasted_look_alike_signs_are_named() {
    for (text, sign) in [("base =\u{a0}\"duel\"", "U+00A0"), ("base = “duel”", "U+201C")] {
        let message = parse_table(text).unwrap_err().to_string();
        assert!(message.contains(sign), "{message}");
    }
}

#[test]
fn a_look_alike_in_a_string_or_a_comment_is_not_blamed() {
    for text in ["a = [\"“b”\" 1]", "a = # “b”", "a = '“b”'\nb ="] {
        let message = parse_table(text).unwrap_err().to_string();
        assert!(!message.contains("U+"), "{message}");
    }
}

#[test]
fn counts_with_units_work_in_files_and_assignments() {
    let file = parse_table("a = 1.5M # 5M\nb = [2k, { c = 3K }, '4k']").unwrap();
    assert_eq!(file, parse_table("a = 1500000\nb = [2000, { c = 3000 }, '4k']").unwrap());
    let config = config(&format!("{SOLO} steps=5M dqn={{replay=20k}} checkpoint_seconds=1k"));
    assert_eq!((config.steps, config.dqn.replay), (5_000_000, 20_000));
    assert_eq!(config.checkpoint_seconds, 1000.0);
}

#[test]
fn a_share_follows_the_runs_length_and_a_number_stays() {
    let spans = "exploration={start=1,end=0,steps=50%} teacher={agent='greedy',steps=1k} \
        optimizer.decay_steps=100% log_every=25%";
    for (steps, taught) in [(280, [0.93, 0.86, 0.79, 0.72]), (2800, [0.3, 0.0, 0.0, 0.0])] {
        let run = trained(&format!("{SOLO} {spans} algorithm=pqn pqn.rollout=1 steps={steps}"));
        assert_eq!(curve(run.path(), "epsilon"), [0.5, 0.0, 0.0, 0.0]);
        assert_eq!(curve(run.path(), "learning_rate"), [0.000755, 0.00051, 0.000265, 0.00002]);
        assert_eq!(curve(run.path(), "teacher_weight"), taught);
    }
}

#[test]
fn a_schedule_is_a_number_or_a_table() {
    let cases = [("2", 2.0), ("{start=1,end=0}", 0.75), ("{start=0,end=1,steps=50%}", 0.5)];
    for (text, at_a_quarter) in cases {
        let config = config(&format!("{SOLO} shaping={text}"));
        assert_eq!(config.shaping.at(100, 400), at_a_quarter);
        assert_eq!(config.clone().with_settings("").unwrap(), config);
    }
}

#[test]
fn errors_name_the_key_and_the_fix() {
    let cases = [
        (
            "optimizer.learning_rat=1",
            "`optimizer.learning_rat` is not a setting; did you mean `learning_rate`?",
        ),
        ("rules.colums=9", "`rules.colums` is not a setting; did you mean `columns`?"),
        ("rules.rows=63", "`rules.rows` is 63, but must be from 3 to 62"),
        ("gamma=nan", "`gamma` is NaN, but must be from 0 to 1"),
        ("gamma=0,9", "`gamma` is \"0,9\", but must be a number"),
        ("steps=1.5", "`steps` is 1.5, but must be a whole number"),
        ("steps=-1", "must be a whole number"),
        ("teacher.steps=0.5", "`teacher.steps` is wrong: 0.5 is neither a whole number"),
        ("eval.every=0%", "`eval.every` is 0%, but must be above 0%"),
        ("shaping.end=0", "`shaping` needs `start`"),
        (
            "shaping={start=1,end=0,step=5}",
            "`shaping.step` is not a setting; did you mean `steps`?",
        ),
        ("algorithm=dqm", "did you mean `dqn`?"),
        ("env.observation=gird", "use one of: grid-v1, window-v1, moves-v1"),
        ("dqn=3", "must be a table"),
        ("dqn.replay=5", "`dqn.replay` is 5, but must be from 42"),
        ("network.channels=[8]", "`network.channels` must be [] for `moves`"),
        ("opponents=[]", "`opponents` needs an agent"),
        ("opponents=[{weight=1}]", "needs `agent`"),
        ("league.exploiter_styles=[{},{gamma=2}]", "`league.exploiter_styles[1].gamma` is 2"),
        ("league.exploiter_styles=[{gama=0.5}]", "did you mean `gamma`?"),
        ("league.exploiter_styles=[{network.hidden=[4]}]", "[0].network.hidden` cannot differ"),
        ("league.exploiter_styles=[{ppo.clip=0.1}]", "[0].ppo.clip` has no effect"),
        ("league.exploiter_styles=[{opponents='greedy'}]", "must be `main` or `untrained`"),
        ("version=2", "newer"),
        ("steps", "not KEY=VALUE"),
    ];
    for (change, expected) in cases {
        let message = try_config(&format!("{DUEL} {change}")).unwrap_err().to_string();
        assert!(message.contains(expected), "{change}: {message}");
    }
    assert!(parse_table("a = 1\n\nb = \n").unwrap_err().to_string().starts_with("line 3"));
}

#[test]
fn settings_too_large_for_the_machine_are_refused_with_an_estimate() {
    let folder = tempfile::tempdir().unwrap();
    let huge =
        config(&format!("{SOLO} env.observation=grid rules={{rows=62,columns=62}} dqn.replay=1e9"));
    let error = train_until(folder.path(), &huge, 0).unwrap_err();
    assert!(
        matches!(error, Error::Input(_)) && error.to_string().contains("GB of memory"),
        "{error}"
    );
}

#[test]
fn mangled_settings_never_panic() {
    let good = config(DUEL).to_toml().unwrap();
    let read =
        |bad: Vec<u8>| parse_table(&String::from_utf8_lossy(&bad)).and_then(Config::from_table);
    assert!(mangled(good.as_bytes(), 2000, 300).map(read).filter(Result::is_err).count() > 1000);
}
