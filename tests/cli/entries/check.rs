//! `check`, on entries with the mistakes that students make.

use crate::optional::{cxx, lacks_compiler, lacks_cxx};
use crate::program::Sandbox;

/// An entry without a fault. Its move has a `// move` to replace.
const SOUND: &str = r#"#include "snake.h"
const int ROWS7[8] = {1, 0, 0, -1, 1, -1, -1, 1}, COLUMNS7[8] = {0, 2, -2, 0, 2, 2, -2, -2};
bool blocked7(point snake[5][100], int len[5], int t, GamePanel &gp, int down, int right) {
    int x = snake[t][1].x + down, y = snake[t][1].y + right;
    for (int s = 0; s < 2; s++)
        for (int i = 1; i <= len[s] - (s == t); i++)
            if (snake[s][i].x == x && snake[s][i].y == y) return true;
    return x < 1 || x > gp.n || y < 2 || y > gp.m || gp.panel[x][y] == 2;
}
bool check7(point snake[5][100], int len[5], int t, GamePanel gp, int d) {
    if (d > 3 && !gp.obliqueowner[t]) abort();
    bool squeezed = d > 3 && blocked7(snake, len, t, gp, ROWS7[d], 0) && blocked7(snake, len, t, gp, 0, COLUMNS7[d]);
    return !squeezed && !blocked7(snake, len, t, gp, ROWS7[d], COLUMNS7[d]);
}
int machine_move7(point snake[5][100], int len[5], int direct[5], int t, GamePanel gp) {
    // move
    for (int d = 0; d < (gp.obliqueowner[t] ? 8 : 4); d++) if (check7(snake, len, t, gp, d)) return d;
    return 0;
}
"#;

/// Checks that `source` fails, with all the `words`.
#[track_caller]
fn fails(source: &str, options: &str, words: &[&str]) {
    let sandbox = Sandbox::new();
    sandbox.write("machine7.h", source);
    let output = sandbox.run(&format!("check machine7.h --games 2 {options}"));
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(1), "{text}");
    for word in words {
        assert!(text.contains(word), "no `{word}` in: {text}");
    }
}

#[test]
fn every_breach_in_the_text_is_named_with_its_line() {
    if lacks_cxx() {
        return;
    }
    let more = format!(
        "#include <vector>\n#define DEPTH 3\nint dense17, near7;\nint main() {{ int far = 0; return far; }}\n\
         const char *text7 = \"{}\";\nint sum7(int n) {{ int a[n]; if (n) return 1; }}\nint level7(GamePanel g) {{ return g.stage; }}\nint none7() {{}}",
        "a".repeat(17_000)
    );
    let words = [
        ":20: problem: it includes `vector`",
        ":21: problem: `DEPTH`",
        ":22: problem: `dense17` could be a name of entry 17",
        ":23: problem: an entry may not define `main`",
        ":23: problem: `far`",
        ":24: problem: this string is too long",
        ":25: problem: an array's size",
        ":25: warning: this function can end without",
        ":26: warning: the framework's first version has no `stage`",
        ":27: problem: this function has no `return`",
        "has 8 problems",
    ];
    fails(&format!("{SOUND}{more}").replace('\n', "\r\n"), "", &words);
}

#[test]
fn a_rare_mistake_in_check_is_shown_and_so_is_printing() {
    if lacks_cxx() {
        return;
    }
    let source = SOUND.replace("!squeezed && ", "").replace("// move", r#"cout << "thinking";"#);
    let source = source.replace(" - (s == t)", "");
    let kinds = ["true for a move that squeezes", "false for a move that follows its own tail"];
    fails(&source, "", &[kinds[0], kinds[1], "stars=", "prints `thinking"]);
}

#[test]
fn only_what_the_course_refuses_is_a_problem() {
    if lacks_cxx() {
        return;
    }
    let sandbox = Sandbox::new();
    let valid = "int max = __min(t, 1), *at = &max; POINT p = {(int)at, max(max, 1.5)}; \
                 if (p.y == INFINITE) retr();";
    sandbox.write("machine7.h", SOUND.replace("// move", valid));
    assert_eq!(
        sandbox.json("check machine7.h --games 1 --json")["findings"],
        serde_json::json!([])
    );

    let invalid = "int IN = 1;\nint one, INFINITE;\nint *p = malloc(4);\n__builtin_popcount(1);\n\
                   if (len[t] > 99) retr 0;\nstd::max(1, 2);\nuint u = ({ 1; });";
    let words = [
        ":16: problem: `IN` is a macro",
        ":17: problem: this does not compile",
        ":18: problem: this does not compile",
        ":19: problem: Visual Studio has no `__builtin_popcount`",
        ":20: problem: `retr()`",
        ":21: problem: `max(a, b)` is a macro",
        ":22: problem: this does not compile",
    ];
    fails(&SOUND.replace("// move", invalid), "", &words);
}

#[test]
fn a_crash_names_its_line() {
    if lacks_compiler(&format!("{} -fsanitize=address", cxx())) {
        return;
    }
    let source =
        SOUND.replace("// move", "static int seen[4];\nfor (int i = 0;; i++) seen[i] = 1;");
    fails(&source, "", &["in game 1, it crashed", ":17: problem: this line goes outside an array"]);
}

#[test]
fn a_class_gets_a_line_for_each_student_and_the_starter_passes() {
    if lacks_cxx() {
        return;
    }
    let sandbox = Sandbox::new();
    ["class/ada", "class/bob"]
        .iter()
        .for_each(|it| std::fs::create_dir_all(sandbox.path(it)).unwrap());
    let starter = include_str!("../../../examples/bots/machine25.h");
    sandbox.write("class/ada/machine3.h", starter.replace("25", "3"));
    sandbox.write("class/bob/machine7.h", SOUND.replace("// move", "puts(\"hi\");"));
    let output = sandbox.run("check class --games 1");
    let text = String::from_utf8(output.stdout).unwrap();
    let [_, ada, bob] = Vec::from_iter(text.lines())[..] else { panic!("{text}") };
    assert!(ada.starts_with("ada") && ada.ends_with("ready to hand in"), "{text}");
    assert!(bob.starts_with("bob") && bob.contains("it prints `hi`"), "{text}");
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn the_stack_is_small() {
    if lacks_cxx() {
        return;
    }
    let source = SOUND.replace("// move", "volatile char big[2 << 20]; big[0] = 1;");
    fails(&source, "", &["do not fit the stack", "in game 1, it crashed", "round=1"]);
}

#[test]
fn globals_last_from_game_to_game() {
    if lacks_cxx() {
        return;
    }
    let source = SOUND.replace("// move", "static int seat = t; if (seat != t) return 8;");
    fails(&source, "", &["in game 2, it answered `8`"]);
}

#[test]
fn a_hang_when_boxed_in_is_found() {
    if lacks_cxx() {
        return;
    }
    let source = SOUND.replace("return 0;", "for (;;) {}");
    fails(&source, "--move-time 200ms", &["no safe move", "gave no answer within 200ms"]);
}

#[test]
fn a_compilers_error_is_a_problem_and_a_missing_file_is_bad_input() {
    if lacks_cxx() {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.refuses("check machine7.h", &["machine7.h"]);
    sandbox.write("machine7.h", SOUND.replace("// move", "oops;"));
    let output =
        sandbox.command("check machine7.h").env("CXXFLAGS", "-std=c++14").output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(text.contains("does not compile") && text.contains("machine7.h:16:"), "{text}");
    assert_eq!(output.status.code(), Some(1));
}
