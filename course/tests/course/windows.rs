//! Our stand-ins for the Windows headers, held to MinGW's real ones.

use std::collections::BTreeSet;
use std::process::Command;

use snake_course::{Entry, Header};

use super::headers::build;
use super::optional::{lacks, lacks_cxx};
use super::{ask_once, opening};

const MINGW: &str = "i686-w64-mingw32-g++";
const STANDARD: &str =
    "#include <cfloat>\n#include <iostream>\n#include <math.h>\n#include <time.h>\n";
const WINDOWS: &str =
    "#include <climits>\n#include <windows.h>\n#include <conio.h>\nusing namespace std;\n";
const USES: &str = include_str!("visual_studio.h");

/// What MinGW prints for `source`, which it must accept.
fn mingw(flags: &[&str], source: &str) -> String {
    let file = tempfile::Builder::new().suffix(".cpp").tempfile().unwrap();
    std::fs::write(&file, source).unwrap();
    let output =
        Command::new(MINGW).arg("-std=gnu++14").args(flags).arg(file.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The names and values of the macros without parameters.
fn macros(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let lines = text.lines().filter_map(|line| line.strip_prefix("#define "));
    lines.map(|line| line.split_once(' ').unwrap_or((line, ""))).filter(|it| !it.0.contains('('))
}

#[test]
fn what_visual_studio_gives_is_there() {
    if lacks_cxx() || lacks(&format!("{MINGW} --version")) {
        return;
    }
    // MinGW leaves these two out of C++.
    let min_and_max = "#define min __min\n#define max __max\n";
    mingw(&["-fsyntax-only"], &[STANDARD, WINDOWS, min_and_max, USES].concat());
    let entry = format!(
        "#include \"snake.h\"\n#include <algorithm>\n#include <vector>\n{USES}\nint min = 1;
        int machine_move(@) {{ if (t) retr(); return min(min, 2.0) + use_everything(); }}"
    );
    let bot = build(&[("bot.h", entry.as_bytes())]).unwrap();
    assert_eq!(ask_once(&bot, &opening()), (Ok(2), "".into()));
}

#[test]
fn our_macros_are_those_of_windows() {
    if lacks(&format!("{MINGW} --version")) {
        return;
    }
    let ours = concat!(
        include_str!("../../src/header/cpp/windows-macros.h"),
        include_str!("../../src/header/cpp/windows-shim.h")
    );
    // Microsoft's rpcndr.h has `small`, which MinGW keeps from C++.
    let ours = macros(ours).filter(|(name, _)| !name.starts_with("SNAKE_") && *name != "small");
    let test = |(name, value): (&str, &str)| {
        let is_number =
            value.trim_start_matches(['(', '-']).starts_with(|it: char| it.is_ascii_digit());
        let same = format!("static_assert((long long)({name}) == {value}, \"{name}\");");
        format!("#ifndef {name}\n#error {name}\n#endif\n{}\n", if is_number { &same } else { "" })
    };
    mingw(&["-fsyntax-only"], &format!("{STANDARD}{WINDOWS}{}", String::from_iter(ours.map(test))));
}

#[test]
fn every_short_macro_of_windows_is_refused_as_a_name() {
    if lacks(&format!("{MINGW} --version")) {
        return;
    }
    let [without, with] = ["", WINDOWS].map(|it| mingw(&["-E", "-dM"], &format!("{STANDARD}{it}")));
    let standard: BTreeSet<_> = macros(&without).collect();
    let short = regex::Regex::new("^([A-Z]{1,5}|[a-z]{1,6}[0-9]*)$").unwrap();
    let names = macros(&with).filter(|it| !standard.contains(it) && short.is_match(it.0));
    let names: Vec<_> = names.map(|(name, _)| name).collect();
    assert!(names.len() > 20, "{names:?}");

    let file = tempfile::NamedTempFile::new().unwrap();
    let locals = String::from_iter(names.iter().map(|name| format!("int {name} = 1;\n")));
    std::fs::write(&file, format!("void f() {{ {locals} }}")).unwrap();
    let found = Entry::of(&Header::read(file.path()).unwrap()).breaches();
    let is_found = |name: &&str| {
        found.iter().any(|it| it.message.starts_with(&format!("`{name}` is a macro")))
    };
    assert_eq!(Vec::from_iter(names.into_iter().filter(|name| !is_found(name))), [""; 0]);
}
