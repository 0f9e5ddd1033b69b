//! Full-screen views, and the loop that runs them.

mod battlesnake;
mod board;
mod cursor;
mod live;
mod pace;
mod pager;
mod playback;
mod screen;
mod thinker;

use std::io::{self, IsTerminal};
use std::mem::ManuallyDrop;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use anyhow::Result;
use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event::{self, Event, KeyCode, KeyModifiers};
use ratatui::crossterm::{execute, style, terminal};

pub use battlesnake::BattlesnakePlayback;
pub use live::{Live, Setup};
pub use pace::SPEEDS;
pub use playback::Playback;

/// The longest time between two looks at the clock and at the signals.
const TICK: Duration = Duration::from_millis(15);
const RESTORE_WAIT: Duration = Duration::from_millis(500);

/// What fills the terminal.
pub trait View {
    /// Lets time pass, and tells whether there is something new to draw.
    fn advance(&mut self) -> Result<bool>;

    fn draw(&self, frame: &mut ratatui::Frame);

    /// Handles a key, and tells whether it meant something here.
    fn press(&mut self, key: KeyCode) -> Result<bool>;
}

/// Why a view was closed.
#[derive(PartialEq, Eq)]
pub enum Exit {
    Quit,
    Interrupted,
}

/// Whether there is a keyboard and a screen.
pub fn is_available() -> bool {
    let is_dumb = std::env::var_os("TERM").is_some_and(|name| name == "dumb");
    io::stdin().is_terminal() && io::stdout().is_terminal() && !is_dumb
}

/// Shows `view` until the user quits or `is_interrupted`. The terminal is restored however it ends.
pub fn show(view: &mut impl View, is_interrupted: fn() -> bool) -> Result<Exit> {
    let _full_screen = FullScreen::enter()?;
    // Its own `Drop` only shows the cursor, and panics if the terminal has been closed.
    let mut terminal =
        ManuallyDrop::new(ratatui::Terminal::new(CrosstermBackend::new(io::stdout()))?);
    let events = listen();
    let mut is_stale = true;
    while !is_interrupted() {
        if view.advance()? || is_stale {
            terminal.draw(|frame| view.draw(frame))?;
        }
        let event = match events.recv_timeout(TICK) {
            Err(RecvTimeoutError::Timeout) => None,
            event => Some(event??),
        };
        is_stale = event.is_some();
        let Some(key) = event.and_then(|event| event.as_key_press_event()) else { continue };
        let code = match key.code {
            KeyCode::Char(letter) => KeyCode::Char(letter.to_ascii_lowercase()),
            code => code,
        };
        if key.modifiers.contains(KeyModifiers::CONTROL) {
            if code == KeyCode::Char('c') {
                break;
            }
        } else if !view.press(code)? && matches!(code, KeyCode::Char('q') | KeyCode::Esc) {
            return Ok(Exit::Quit);
        }
    }
    Ok(Exit::Interrupted)
}

/// Gives the terminal back if a view fills it, for a process that is about to end at once.
pub fn restore() {
    if terminal::is_raw_mode_enabled().unwrap_or(false) {
        // Writing waits for ever on a terminal that has stopped reading.
        let (done, wait) = mpsc::channel();
        _ = std::thread::Builder::new().spawn(move || {
            FullScreen::leave();
            _ = done.send(());
        });
        _ = wait.recv_timeout(RESTORE_WAIT);
    }
}

/// Reads events on a thread, because crossterm never returns from reading a closed terminal.
fn listen() -> Receiver<io::Result<Event>> {
    let (sender, events) = mpsc::channel();
    std::thread::spawn(move || while sender.send(event::read()).is_ok() {});
    events
}

/// Raw mode and the alternate screen, for as long as it lives.
struct FullScreen;

impl FullScreen {
    fn enter() -> io::Result<Self> {
        // A panic's message is printed before anything is dropped, and would vanish with the screen.
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            Self::leave();
            report(panic);
        }));
        // The board is a picture: without colours it cannot be read.
        style::force_color_output(true);
        let guard = Self;
        terminal::enable_raw_mode()?;
        execute!(io::stdout(), terminal::EnterAlternateScreen)?;
        Ok(guard)
    }

    fn leave() {
        if terminal::is_raw_mode_enabled().unwrap_or(true) {
            _ = terminal::disable_raw_mode();
            _ = execute!(io::stdout(), terminal::LeaveAlternateScreen);
        }
        _ = execute!(io::stdout(), ratatui::crossterm::cursor::Show);
    }
}

impl Drop for FullScreen {
    fn drop(&mut self) {
        Self::leave();
    }
}
