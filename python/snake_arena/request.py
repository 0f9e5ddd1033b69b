"""A position of Battlesnake, which is a request of its web API."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self, TypeAlias

#: A request, its JSON, or the file that holds it.
AnyRequest: TypeAlias = Mapping[str, Any] | str | os.PathLike[str]


class Request(dict[str, Any]):
    """The JSON that the official engine sends to a bot, as a dict."""

    #: The name of each direction on the board, by its number.
    MOVES: ClassVar[tuple[str, ...]] = ("down", "right", "left", "up")
    #: For each direction, the action that stands for it in the environment that this came from.
    _actions: Sequence[int] = range(len(MOVES))
    #: Whether that environment's own snake is out.
    _is_out = False

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Self:
        """The request that is saved in a file."""
        return cls(json.loads(Path(path).read_bytes()))

    @classmethod
    def _of(cls, text: str, actions: Sequence[int]) -> Self:
        request = cls(json.loads(text))
        request._actions = actions
        request._is_out = request["you"] not in request["board"]["snakes"]
        return request


def request_json(request: AnyRequest) -> str:
    """The text of `request`."""
    if isinstance(request, Mapping):
        return json.dumps(dict(request))
    if isinstance(request, str) and request.lstrip("\ufeff \t\r\n").startswith("{"):
        return request
    return json.dumps(Request.read(request))
