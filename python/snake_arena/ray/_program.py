"""Running the program on the driver."""

import json
import subprocess
import sys
from typing import Any

BAD_INPUT = 2
INTERRUPTED = 130
# -P keeps a bot's files in the working folder from shadowing Python's modules.
PROGRAM = (sys.executable, "-P", "-m", "snake_arena")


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
    print(message, file=sys.stderr, flush=True)


def _check(code: int) -> None:
    if code:
        raise CommandError("", code if code > 0 else 128 - code)
