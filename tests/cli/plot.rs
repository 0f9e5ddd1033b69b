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

fn two_runs() -> Sandbox {
    let sandbox = Sandbox::new();
    for (run, gamma, start) in [("a", 0.5, 0.25), ("b", 0.9, 0.5)] {
        std::fs::create_dir(sandbox.path(run)).unwrap();
        sandbox.write(&format!("{run}/config.toml"), format!("gamma = {gamma}"));
        let rows = format!("1,x,{start},0.125,0.75\n1,y,0.1,0,1\n2,x,0.875,0.75,1\n2,y,0.2,0,1");
        sandbox.write(
            &format!("{run}/eval.csv"),
            format!("step,opponent,score,score_low,score_high\n{rows}"),
        );
        sandbox.write(&format!("{run}/train.csv"), "step,loss\n1,3\n2,2");
    }
    sandbox
}

#[test]
fn a_figure_has_panels_labels_and_its_numbers() {
    let sandbox = two_runs();
    let options = "a b -y score -y loss --opponent x --label =one --label two --x-label moves \
                   --y-label wins --y-label error --title Both --size 800x300";
    let picture = svg(&sandbox, &format!("{options} --csv"));
    for (words, count) in [("=one", 1), ("two", 1), ("moves", 2), ("wins", 1), ("Both", 1)] {
        assert_eq!(picture.matches(&format!("\n{words}\n")).count(), count, "{words}");
    }
    assert!(picture.contains(r#"width="800" height="300""#) && !picture.contains("against y"));
    let numbers = sandbox.read("plot.csv");
    let lines: Vec<_> = numbers.lines().collect();
    assert_eq!(lines[0], "column,line,opponent,seeds,step,mean,low,high,format");
    assert_eq!((lines.len(), lines[1]), (9, "score,'=one,x,1,1,0.25,0.125,0.75,1"));
    assert_eq!(lines[8], "loss,two,,1,2,2.0,,,1");

    sandbox.ok(&format!("plot {options} -o a.png"));
    let png = std::fs::read(sandbox.path("a.png")).unwrap();
    assert_eq!(png[16..24], [800u32.to_be_bytes(), 300u32.to_be_bytes()].concat());
    sandbox.ok("plot a b --size 14x7CM --title 蛇 -o a.PDF");
    assert!(std::fs::read(sandbox.path("a.PDF")).unwrap().starts_with(b"%PDF"));
}

#[test]
fn a_figure_that_cannot_be_as_asked_is_refused() {
    let sandbox = two_runs();
    for (options, words) in [
        ("--opponent z", "x, y"),
        ("-y loss --opponent x", "logged by opponent"),
        ("--label one", "a; b"),
        ("--label one --label one", "same name"),
        ("-y score,loss --y-label wins", "score; loss"),
        ("--size 5x3", "5.5x2.5in"),
        ("--size big", "800x500"),
        ("--size nanx500", "6000"),
        ("--size 100x100", "too small"),
        ("--csv a/eval.csv", "named twice"),
        ("--csv numbers.png", ".csv"),
    ] {
        sandbox.refuses(&format!("plot a b {options}"), &[words]);
    }
    assert!(!sandbox.path("plot.svg").exists());
}

#[test]
fn causes_of_losses_share_an_axis_from_zero() {
    let sandbox = Sandbox::new();
    sandbox.write("curve.csv", "step,lost_ringed,lost_trapped\n100,1,31\n200,1,38");
    let picture = svg(&sandbox, "curve.csv -y lost_ringed,lost_trapped");
    assert_eq!(picture.matches("\n30\n").count(), 2, "{picture}");
    assert!(picture.contains("games lost: ringed"));
}
