//! `plot`, the picture that a run leaves, and `completions`.

use crate::program::Sandbox;

const CURVE: &str = "step,seconds,opponent,score\n1000000,1.5,a<b>,0.25\n5000000,3.125,a<b>,0.75\n";

fn svg(sandbox: &Sandbox, arguments: &str) -> String {
    sandbox.ok(&format!("plot {arguments}"));
    sandbox.read("plot.svg")
}

#[test]
fn seeds_of_one_setting_are_one_line_with_a_band() {
    let sandbox = Sandbox::new();
    let seeds = [("a", "seed = 1"), ("b", "seed = 2"), ("s-10", "seed = 1"), ("s-11", "seed = 2")];
    for (run, settings) in seeds.into_iter().chain([("c", "gamma = 0.5")]) {
        std::fs::create_dir(sandbox.path(run)).unwrap();
        sandbox.write(&format!("{run}/config.toml"), format!("game = 'solo'\n{settings}"));
        sandbox.write(&format!("{run}/eval.csv"), "step,opponent,mean_food\n1,,5\n2,,9\n");
    }
    let picture = svg(&sandbox, "a b c ./a");
    assert!(picture.contains("\na, b (2 seeds)") && picture.contains("\nc\n"), "{picture}");
    assert!(picture.contains("greedy ("));
    assert_eq!(picture.matches("<polygon").count(), 1);
    assert!(!svg(&sandbox, "a --baseline none").contains("greedy"));
    assert!(svg(&sandbox, "s-10 s-11").contains("\ns-{10,11} (2 seeds)"));
    let with_copy = svg(&sandbox, "a b s-10");
    assert!(with_copy.contains("\na, b (2 seeds)") && with_copy.contains("\ns-10\n"));
}

#[test]
fn an_agent_is_measured_as_the_baseline() {
    let sandbox = Sandbox::new();
    sandbox.write("config.toml", "rules = { rows = 12, columns = 12 }");
    let curve = "step,opponent,score,loss\n1,greedy,0.1,3\n1,random,0.4,3\n";
    sandbox.write("eval.csv", curve);
    let picture = svg(&sandbox, ". --baseline heuristic");
    for opponent in ["greedy", "random"] {
        let command =
            format!("eval heuristic --vs {opponent} --game config.toml --games 500 --json");
        let score = sandbox.json(&command)["score"].as_f64().unwrap();
        assert!(picture.contains(&format!("heuristic against {opponent} ({score:.2})")));
    }
    sandbox.refuses("plot . -y loss --baseline heuristic", &["--baseline", "give a number"]);
    sandbox.write("eval.csv", curve.replace("greedy", "cmd:touch ran"));
    sandbox.refuses("plot . --baseline heuristic", &["outside bot"]);
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn a_spreadsheets_csv_gives_the_same_picture() {
    let sandbox = Sandbox::new();
    sandbox.write("curve.csv", CURVE);
    let clean = svg(&sandbox, "curve.csv");
    for words in ["score against a&lt;b&gt;", "\n5M\n", "even with the opponent"] {
        assert!(clean.contains(words), "{words}");
    }
    for saved in [
        "\u{feff}Step;Seconds;Opponent;Score\r\n1000000;1,5;a<b>;0,25\r\n;;;\r\n\r\n5E+06;3,125;a<b>;0,75\r\n",
        "My run\nstep\topponent\tscore\n5.000.000\ta<b>\t0,75\n1.000.000\ta<b>\t0,25\n",
        "step,opponent,score\n\"1,000,000\",a<b>,25%\n2000000,a<b>,\n\"5,000,000\",a<b>,75%\n",
        "step,forfeits,opponent,score,why\n1000000,0,a<b>,0.25,\n5000000,2,a<b>,0.75,\"took 1,5 s\"\n",
    ] {
        sandbox.write("curve.csv", saved);
        assert!(svg(&sandbox, "curve.csv") == clean, "{saved}");
    }
}

#[test]
fn three_decimals_are_not_taken_for_thousands() {
    let sandbox = Sandbox::new();
    let draw = |text: &str| {
        sandbox.write("curve.csv", text);
        svg(&sandbox, "curve.csv -y food")
    };
    let clean = draw("step,food\n1000,12.125\n2000,14.375\n");
    assert!(clean.contains("\n13\n") || clean.contains("\n13.0\n"), "{clean}");
    assert!(draw("step;food\n1000;12.125\n2000;14.375\n") == clean);
    assert!(draw("step\tfood\n1000\t12,125\n2000\t14,375\n") == clean);
    for unclear in
        ["step;food\n1.000;12.125", "step;food;loss\n1;12.125;0,5", "step,food\n1,\"12,125\""]
    {
        sandbox.write("curve.csv", unclear);
        sandbox.refuses("plot curve.csv -y food", &["line 2", "125", "thousands"]);
    }
}

#[test]
fn a_stopped_run_leaves_a_picture_and_any_column_can_be_drawn() {
    let sandbox = Sandbox::new();
    sandbox.ok("train smoke --time 0s --out run --steps 20000 --set log_every=5000 \
        --set \"opponents=['greedy','random']\" --set eval.games=2 --set eval.final_games=2");
    assert!(sandbox.read("run/curve.svg").starts_with("<svg"));
    sandbox.refuses("plot run", &["run", "logged yet"]);
    sandbox.ok("train --resume run");
    assert!(sandbox.read("run/curve.svg").contains("score against heuristic"));
    let picture = svg(&sandbox, "run --column opponents.score --against time");
    for words in ["run against greedy", "run against random", "seconds"] {
        assert!(picture.contains(words), "{words}");
    }
    sandbox.ok("plot run -y loss -o new/loss.PNG");
    assert!(std::fs::read(sandbox.path("new/loss.PNG")).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn bad_input_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("curve.csv", CURVE);
    sandbox.write("words.csv", format!("title\n{}", CURVE.replace("0.75", "high")));
    sandbox.write("other.csv", "a,b\n1,2\n");
    sandbox.refuses("plot curve.csv -y scor", &["`score`"]);
    sandbox.refuses("plot curve.csv -o plot.jpg", &["plot.jpg", ".png"]);
    sandbox.refuses("plot curve.csv --baseline nan", &["number"]);
    sandbox.refuses("plot words.csv", &["words.csv", "line 4", "high"]);
    sandbox.refuses("plot other.csv", &["other.csv", "`step`"]);
    sandbox.write("quoted.csv", "\"step,score\"\r\n\"0,0.5\"\r\n");
    sandbox.refuses("plot quoted.csv", &["quoted.csv", "only one column"]);
    sandbox.refuses("plot absent", &["absent"]);
    sandbox.refuses("plot .", &["folder"]);
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(Sandbox::new().ok(&format!("completions {shell}")).contains("baseline"));
    }
}
