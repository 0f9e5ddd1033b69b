"""A policy as a Battlesnake server, or as a program that speaks the line protocol."""

from __future__ import annotations

import contextlib
import itertools
import operator
import os
import signal
import sys
import threading
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from snake_arena import _native
from snake_arena._common import POSITION, Info, Rules, seated, sight
from snake_arena.model import Model
from snake_arena.position import Cell, Position

STDOUT, STDERR = 1, 2
SEATS = ("white", "pink")
#: The symbol of a body cell, by the change of row and column towards the head.
LINKS = {
    **{(1, 0): "v", (0, 1): ">", (0, -1): "<", (-1, 0): "^"},
    **{(1, 1): "3", (-1, 1): "9", (-1, -1): "7", (1, -1): "1"},
}
ITEMS = {"food": "*", "obstacles": "#", "speed_props": "S", "stars": "X"}


def serve(
    policy: Any,
    *,
    observation: str = "grid",
    window_radius: int | None = None,
    port: int | None = None,
    host: str = "127.0.0.1",
    latency: float = 0.15,
    rules: Rules | None = None,
    author: str | None = None,
    color: str | None = None,
    head: str | None = None,
    tail: str | None = None,
) -> None:
    """Plays `policy` as a Battlesnake server on `port`, or else over standard input and output.

    The policy is called as by `evaluate`, with one game at a time. A `Model` is shown its own
    observation.

    With a `port` it works as `snake-arena serve` does, until Ctrl-C or an exception of the policy.
    `latency` is in seconds, and `rules` gives the size of board that a policy on `grid` reads.

    Without one it speaks the line protocol until the input ends, so a script that calls this is the
    agent `cmd:python script.py` in the duel and solo. All that the process then writes to standard
    output goes to standard error.
    """
    if port is not None:
        keywords = {"rules": rules, **sight(observation, window_radius)}
        agent, looks = seated(policy, observation), [author, color, head, tail]
        with _stopped_by_sigterm():
            _native.serve(agent, (host, port), latency, looks, keywords, _announce)
        return
    if isinstance(policy, Model):
        observation, window_radius = policy.info["observation"], policy.info["window_radius"]
    game = _Game()
    with open(os.dup(STDOUT), "w") as answers, contextlib.redirect_stdout(sys.stderr):
        # This is never undone: what C has buffered comes out at exit, and would pass for a move.
        os.dup2(STDERR, STDOUT)
        for word, *values in filter(None, map(str.split, sys.stdin)):
            if word == "snake-arena":
                if values != ["1"]:
                    raise ValueError("this package speaks version 1 of the line protocol")
                game = _Game()
            elif word == "start":
                print("ready", file=answers, flush=True)
            elif word == "go":
                move = _move(policy, game.next_position(), observation, window_radius)
                print(move, file=answers, flush=True)
            else:
                game.lines[word] = values


def _announce(url: str) -> None:
    print(f"serving at {url}; Ctrl-C stops", file=sys.stderr, flush=True)


@contextlib.contextmanager
def _stopped_by_sigterm() -> Iterator[None]:
    """Makes SIGTERM an orderly exit, so that the answers under way are sent."""
    is_ours = threading.current_thread() is threading.main_thread()
    before = signal.signal(signal.SIGTERM, lambda *_: sys.exit()) if is_ours else None
    try:
        yield
    finally:
        if before is not None:
            signal.signal(signal.SIGTERM, before)


def _move(policy: Any, position: Position, observation: str, window_radius: int | None) -> int:
    seen, mask, moves = position._position.observe(sight(observation, window_radius))
    shown = [position] if observation == POSITION else seen[np.newaxis]
    actions = np.asarray(policy(shown, mask[np.newaxis]))
    if actions.shape != (1,) or operator.index(actions[0]) not in range(len(moves)):
        raise ValueError(f"the policy gave {actions!r}, not one action from 0 to {len(moves) - 1}")
    return moves[int(actions[0])]


class _Speed(NamedTuple):
    """Who had double speed at a turn."""

    round: int = 0
    holder: str = "none"
    rounds_left: int = 0
    doubled: str = "none"


class _Game:
    """Rebuilds each position from the protocol's lines, by way of its text."""

    def __init__(self) -> None:
        self.lines: dict[str, list[str]] = {}
        self._speed = _Speed()

    def next_position(self) -> Position:
        seat, idle_limit = self._number("seat"), self._number("idle_limit")
        rules: Info = {"start_length": len(self._cells("you")) - self._number("score")}
        notes: Info = {key: self._number(key) for key in ("round", "idle")}
        if self.lines["game"] == ["solo"]:
            rules |= {
                "starvation_limit": idle_limit,
                "follow_tail": self._number("follow_tail") > 0,
            }
        else:
            rules |= {key: self._number(key) for key in ("target", "food_per_level")}
            rules |= {"idle_limit": idle_limit, "speed_rounds": self._number("speed_duration")}
            stars = self._seats_with("has_star")
            notes |= {"turn": SEATS[seat], "level": self._number("level"), **self._speed_notes()}
            notes["stars"] = "both" if len(stars) == 2 else next(iter(stars), "none")
        written = " ".join(f"{key}={value}" for key, value in notes.items())
        return Position(f"{self._drawing(seat)}\n{written}", self.lines["game"][0], rules)

    def _drawing(self, seat: int) -> str:
        symbols = {cell: symbol for word, symbol in ITEMS.items() for cell in self._cells(word)}
        for word, head in (("you", "WP"[seat]), ("other", "PW"[seat])):
            cells = self._cells(word)
            symbols |= dict.fromkeys(cells[:1], head)
            for ahead, cell in itertools.pairwise(cells):
                symbols[cell] = LINKS[ahead[0] - cell[0], ahead[1] - cell[1]]
        rows, columns = (range(1, int(side) + 1) for side in self.lines["board"])
        return "\n".join("".join(symbols.get((r, c), ".") for c in columns) for r in rows)

    def _speed_notes(self) -> Info:
        """The lines count only the coming rounds, so the rest follows from the turn before."""
        last, now, duration = self._speed, self._number("round"), self._number("speed_duration")
        is_same_round = now == last.round
        carried = last.holder if is_same_round or last.rounds_left > 0 else "none"
        holder, left = next(iter(self._seats_with("speed_rounds").items()), (carried, 0))
        # A prop that was eaten in this round doubles its holder only from the next one.
        doubled = last.doubled if is_same_round else carried if left == duration else holder
        if self._number("moves_again"):
            doubled = SEATS[self._number("seat")]
        self._speed = _Speed(now, holder, left, doubled)
        counter = 0 if holder == "none" else duration - left
        notes = {"speed": holder, "speed_counter": counter, "doubled": doubled}
        return notes | {"second_move": is_same_round}

    def _seats_with(self, word: str) -> dict[str, int]:
        """The numbers above 0 of a line that has the own one first, by the name of their seat."""
        numbers = enumerate(map(int, self.lines[word]), self._number("seat"))
        return {SEATS[seat % 2]: number for seat, number in numbers if number}

    def _number(self, word: str) -> int:
        return int(self.lines[word][0])

    def _cells(self, word: str) -> list[Cell]:
        numbers = [int(number) for number in self.lines.get(word, [])]
        return list(zip(numbers[::2], numbers[1::2], strict=True))
