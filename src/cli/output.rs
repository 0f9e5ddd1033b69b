//! Printing that survives a closed pipe, and lets no text of a user's drive the terminal.

use std::ffi::OsStr;
use std::fmt::Display;
use std::io::{self, Write};
use std::sync::Mutex;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
pub use snake_eval::table;

/// Prints a result on standard output.
pub fn print(result: impl Display) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", harmless(result))?)
}

/// Prints a result as JSON, with the program's version among its keys.
pub fn print_json(result: &impl Serialize) -> Result<()> {
    let mut json = serde_json::to_value(result)?;
    json["version"] = crate::VERSION.into();
    print(format!("{json:#}"))
}

/// Prints a message on standard error.
pub fn note(message: impl Display) {
    _ = writeln!(io::stderr(), "{}", harmless(message));
}

/// Prints each warning that our libraries log, once.
pub fn show_warnings() {
    struct Warnings(Mutex<Vec<String>>);

    impl log::Log for Warnings {
        fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
            metadata.target().starts_with("snake_")
        }

        fn log(&self, record: &log::Record<'_>) {
            let warning = format!("warning: {}", record.args());
            let mut shown = self.0.lock().expect("printing never panics");
            if self.enabled(record.metadata()) && !shown.contains(&warning) {
                note(&warning);
                shown.push(warning);
            }
        }

        fn flush(&self) {}
    }

    static WARNINGS: Warnings = Warnings(Mutex::new(Vec::new()));
    if log::set_logger(&WARNINGS).is_ok() {
        log::set_max_level(log::LevelFilter::Warn);
    }
}

/// `text` with its control characters written out as JSON writes them, so JSON keeps its meaning.
fn harmless(text: impl Display) -> String {
    let mut safe = String::new();
    for letter in text.to_string().replace("\r\n", "\n").chars() {
        match letter.is_control() && !matches!(letter, '\n' | '\t') {
            true => safe += &format!("\\u{:04x}", u32::from(letter)),
            false => safe.push(letter),
        }
    }
    safe
}

/// `word` as one word of a shell command, for hints that are to be pasted back.
pub fn quoted(word: impl AsRef<OsStr>) -> String {
    quoted_for(&word.as_ref().to_string_lossy(), cfg!(windows))
}

fn quoted_for(text: &str, is_windows: bool) -> String {
    // A leading dash would be taken for an option.
    let text = if text.starts_with('-') { format!("./{text}") } else { text.into() };
    let signs = if is_windows { r"_-./\:" } else { "_-./:=" };
    if text.chars().all(|letter| letter.is_alphanumeric() || signs.contains(letter)) {
        text
    } else if !is_windows {
        format!("'{}'", text.replace('\'', r"'\''"))
    } else if text.contains(['$', '`', '%', '"']) {
        // No quotes keep these from cmd, so this form is PowerShell's.
        format!("'{}'", text.replace('\'', "''"))
    } else {
        // Both shells read this. A last backslash would escape the quote.
        format!("\"{}\"", text.trim_end_matches('\\'))
    }
}

/// A bar that counts `unit` on standard error, and is hidden unless that is a terminal.
pub fn progress_bar(total: u64, unit: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(&format!(
        "{{bar:30}} {{human_pos}}/{{human_len}} {unit}, {{eta}} left {{msg}}"
    ));
    ProgressBar::new(total)
        .with_style(style.expect("the template is valid"))
        .with_finish(indicatif::ProgressFinish::AndClear)
}

#[test]
fn hints_are_quoted_for_the_systems_shell() {
    for (text, unix, windows) in [
        ("runs/张三-1", "runs/张三-1", "runs/张三-1"),
        (r"C:\runs\a", r"'C:\runs\a'", r"C:\runs\a"),
        (r"my runs\", r"'my runs\'", r#""my runs""#),
        ("-it's $5", r"'./-it'\''s $5'", "'./-it''s $5'"),
    ] {
        assert_eq!([false, true].map(|is_windows| quoted_for(text, is_windows)), [unix, windows]);
    }
}
