"""`python -m snake_arena.ray`: the command line."""

import argparse
import importlib.util
import os
import sys
from contextlib import closing, redirect_stdout
from pathlib import Path

from . import _sweep, _tournament
from ._cluster import Cluster
from ._files import Packer
from ._program import BAD_INPUT, INTERRUPTED, CommandError, note, run_here, stop_on_sigterm

# These leave nothing to share out.
LOCAL_OPTIONS = {"--summary", "--pending", "--list-jobs", "--play-jobs", "--accept"}


def count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 1_000_000:
        raise argparse.ArgumentTypeError("use a whole number from 1 to 1000000")
    return int(text)


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m snake_arena.ray",
        usage="%(prog)s {sweep FILE | tournament AGENT...} [OPTIONS]",
        description="Run a sweep or a tournament as Ray tasks.",
        epilog="All other arguments are those of `snake-arena sweep` or `snake-arena tournament`.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("command", choices=["sweep", "tournament"], help="what to run")
    add(
        "--address",
        default=os.environ.get("RAY_ADDRESS") or "local",
        help="the cluster, as HOST:PORT or auto [default: $RAY_ADDRESS, or a new local Ray]",
    )
    add("--threads", type=count, default=1, metavar="N", help="CPUs for each task [default: 1]")
    add("--jobs", type=count, metavar="N", help="tasks at once [default: all that fit]")
    add(
        "--send",
        type=Path,
        action="append",
        default=[],
        metavar="PATH",
        help="another file or folder that `cmd:` bots need; may be repeated",
    )
    add("--device", default="cpu", help="where the workers run networks: cpu, wgpu or cuda")
    return parser


def run(options: argparse.Namespace, arguments: list[str]) -> None:
    if any(argument.partition("=")[0] in LOCAL_OPTIONS for argument in arguments):
        run_here(options.command, f"--device={options.device}", *arguments)
        return
    if importlib.util.find_spec("ray") is None:
        raise CommandError("this needs Ray: pip install 'snake-arena[ray]'", BAD_INPUT)
    cluster = Cluster(options.address, options.jobs, options.threads, options.device)
    # Ray prints its news, but standard output is for the program's results.
    with redirect_stdout(sys.stderr), closing(cluster):
        packer = Packer(options.send)
        if options.command == "sweep":
            _sweep.run(arguments, cluster, packer)
        else:
            _tournament.run(arguments, cluster, packer, _unstored_options(options))


def _unstored_options(options: argparse.Namespace) -> list[str]:
    """The options that a tournament's folder does not keep, so that resuming needs them again."""
    defaults = parser()
    given = {name: getattr(options, name) for name in ("address", "threads", "jobs", "device")}
    changed = [f"--{name}={it}" for name, it in given.items() if it != defaults.get_default(name)]
    return [*changed, *(f"--send={path}" for path in options.send)]


def main() -> int:
    stop_on_sigterm()
    try:
        run(*parser().parse_known_args())
    except KeyboardInterrupt:
        note("stopped; what is finished is saved")
        return INTERRUPTED
    except (CommandError, OSError) as error:
        if str(error):
            note(f"error: {error}")
        return error.code if isinstance(error, CommandError) else 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
