"""Running the program on the driver."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from typing import Any

BAD_INPUT = 2
INTERRUPTED = 130
# -P keeps a bot's files in the working folder from shadowing Python's modules.
PROGRAM = (sys.executable, "-P", "-m", "snake_arena")
CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


class CommandError(Exception):
    """Ends the command with `code`. The message is empty if the program has given its own."""

    def __init__(self, message: str, code: int = 1) -> None:
        super().__init__(message)
        self.code = code


def run_here(*arguments: str) -> None:
    """Runs the program, which prints for itself."""
    _check(subprocess.run([*PROGRAM, *arguments]).returncode)


def ask(*arguments: str, stdin: bytes = b"") -> Any:
    """The JSON that the program prints."""
    done = subprocess.run([*PROGRAM, *arguments], input=stdin, stdout=subprocess.PIPE)
    _check(done.returncode)
    return json.loads(done.stdout)


def note(message: str) -> None:
    """Tells the user, unless nobody reads any more: that must change no work and no exit code."""
    with suppress(OSError):
        os.write(sys.stderr.fileno(), os.fsencode(CONTROL.sub(" ", message) + "\n"))


def stop_on_sigterm() -> None:
    """Makes SIGTERM an orderly stop, as Ctrl-C is."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)


def _check(code: int) -> None:
    if code:
        raise CommandError("", code if code > 0 else 128 - code)
