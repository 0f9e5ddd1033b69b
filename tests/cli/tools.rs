//! A real terminal and a real browser.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::optional::{lacks, skip, succeeds};
use crate::program::Sandbox;

const PATIENCE: Duration = Duration::from_secs(120);

/// Polls until `look` succeeds, and fails with its last complaint.
#[track_caller]
pub fn eventually<T>(mut look: impl FnMut() -> Result<T, String>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match look() {
            Ok(seen) => return seen,
            Err(complaint) => assert!(Instant::now() < deadline, "{complaint}"),
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// The program in a tmux server of its own.
pub struct Terminal<'a> {
    sandbox: &'a Sandbox,
    socket: tempfile::TempDir,
}

impl<'a> Terminal<'a> {
    /// Starts the program in 80 by 24 characters, or gives `None` without tmux.
    pub fn open(sandbox: &'a Sandbox, arguments: &str) -> Option<Self> {
        if lacks("tmux -V") {
            return None;
        }
        let terminal = Self { sandbox, socket: tempfile::tempdir().unwrap() };
        let program = shell_words::quote(env!("CARGO_BIN_EXE_snake-arena"));
        let script = format!(
            "modes=$(stty -g)
            sh -c 'echo $$ > pid; exec \"$@\"' sh {program} {arguments}
            code=$?
            [ \"$modes\" = \"$(stty -g)\" ] && state=kept || state=changed
            echo \"exit $code, modes $state\"
            read line"
        );
        terminal.tmux(&["new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", &script]);
        Some(terminal)
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("tmux");
        command.args(["-u", "-f", "/dev/null", "-S"]).arg(self.socket.path().join("tmux"));
        command.args(arguments).current_dir(self.sandbox.path("")).env_remove("TMUX");
        command
    }

    fn tmux(&self, arguments: &[&str]) -> String {
        let output = self.command(arguments).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into()
    }

    /// Presses keys, which go by tmux's names and are separated by spaces.
    pub fn press(&self, keys: &str) -> &Self {
        self.tmux(&["send-keys", "--"].into_iter().chain(keys.split(' ')).collect::<Vec<_>>());
        self
    }

    pub fn resize(&self, width: u16, height: u16) -> &Self {
        self.tmux(&["resize-window", "-x", &width.to_string(), "-y", &height.to_string()]);
        self
    }

    /// Sends the program a signal, and tells whether it was still there.
    pub fn signal(&self, name: &str) -> bool {
        let kill = format!("kill -{name} {}", self.sandbox.read("pid"));
        Command::new("sh").args(["-c", &kill]).output().unwrap().status.success()
    }

    /// Makes writing to the terminal wait, as on a stalled connection, while `meanwhile` runs.
    #[cfg(unix)]
    #[expect(unsafe_code, reason = "the standard library has no flow control")]
    pub fn stalled(&self, meanwhile: impl FnOnce()) -> &Self {
        let device = self.tmux(&["display", "-p", "#{pane_tty}"]);
        let device = std::fs::File::open(device.trim()).unwrap();
        // SAFETY: the descriptor is open, and no memory is passed.
        let flow =
            |action| unsafe { libc::tcflow(std::os::fd::AsRawFd::as_raw_fd(&device), action) };
        assert_eq!(flow(libc::TCOOFF), 0);
        meanwhile();
        assert_eq!(flow(libc::TCOON), 0);
        self
    }

    /// Closes the window under the program.
    pub fn close(&self) {
        _ = self.command(&["kill-server"]).output();
    }

    /// Waits for a screen that holds all of `texts`.
    #[track_caller]
    pub fn shows(&self, texts: &[&str]) -> &Self {
        eventually(|| {
            let screen = self.tmux(&["capture-pane", "-p", "-J"]);
            let missing = texts.iter().find(|&text| !screen.contains(text));
            missing.map_or(Ok(self), |text| Err(format!("no `{text}` on the screen:\n{screen}")))
        })
    }

    /// Waits for the program to exit with `code`, and checks that the terminal is as it was.
    #[track_caller]
    pub fn exits_restored(&self, code: u8) -> &Self {
        self.shows(&["exit "]).shows(&[&format!("exit {code}, modes kept")]);
        let state =
            self.tmux(&["display", "-p", "alternate #{alternate_on} cursor #{cursor_flag}"]);
        assert_eq!(state.trim(), "alternate 0 cursor 1");
        self
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.close();
    }
}

/// The document of `page` after its scripts have run, or `None` without Chromium.
pub fn browse(sandbox: &Sandbox, page: &str) -> Option<String> {
    let mut names = ["chromium", "chromium-browser", "google-chrome"].into_iter();
    let Some(name) = names.find(|name| succeeds(Command::new(name).arg("--version"))) else {
        skip("Chromium does not work on this machine");
        return None;
    };
    let mut browser = Command::new(name);
    let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync --dump-dom \
        --disable-background-networking --disable-component-update --virtual-time-budget=60000";
    browser.args(flags.split_whitespace());
    browser.arg(format!("--user-data-dir={}", sandbox.path("profile").display()));
    // Chromium refuses to start as root with its sandbox on.
    if Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n") {
        browser.arg("--no-sandbox");
    }
    let address = format!("file://{}", sandbox.path(page).display());
    let output = browser.arg(address).stdin(Stdio::null()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Some(String::from_utf8_lossy(&output.stdout).into())
}
