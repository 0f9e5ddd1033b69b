"""Tells a bot that is broken from one that lacks something on a worker."""

import json
from typing import Any

from ._program import CommandError, ask

SEATS = ("white", "pink")


class ForfeitCheck:
    """Judges the results of the jobs of a tournament's `listing`."""

    def __init__(self, listing: Any) -> None:
        self._listing = listing
        self._known_to_forfeit = set(listing["cannot_run"])

    def confirm(self, result: Any) -> None:
        """Refuses a result in which a bot forfeits games, if it plays the same job well here."""
        on_worker = _forfeits(result)
        if not (suspects := on_worker.keys() - self._known_to_forfeit):
            return
        job = json.dumps(self._listing | {"jobs": [result["job"]]})
        here = _forfeits(ask("tournament", "--play-jobs=-", stdin=job.encode()))
        self._known_to_forfeit |= here.keys()
        for entrant in suspects - here.keys():
            raise CommandError(
                f"`{self._listing['entrants'][entrant]['name']}` forfeits on a worker but not "
                f"here, so those games do not count: {on_worker[entrant]}\n"
                "name the files that it needs with --send, or install what it lacks on the workers"
            )


def _forfeits(result: Any) -> dict[int, str]:
    """A reason for each entrant that forfeited. The two change seats from game to game."""
    entrants = result["job"]["entrants"]
    return {
        entrants[(number + SEATS.index(game["winner"]) + 1) % 2]: game["forfeit"]
        for number, game in enumerate(result["games"])
        if game.get("forfeit") is not None
    }
