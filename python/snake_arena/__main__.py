"""The `snake-arena` program."""

import signal
import sys

from snake_arena import _native


def main() -> int:
    # Python's handler only takes note of Ctrl-C, for Python code that would never get to run.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["snake-arena", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
