"""A bot that looks a few moves ahead by alpha-beta search, judged against `greedy`.

python python/examples/tree_search.py
"""

import argparse
import math

import numpy as np

import snake_arena
from snake_arena import Position

WIN = 1000.0


def estimate(position: Position, seat: int) -> float:
    """How well `seat` stands: its lead in food, and then how near it is to the next one."""
    own, other = position.snakes[seat], position.snakes[1 - seat]
    distance = min((math.dist(own.cells[0], food) for food in position.food), default=0)
    return own.score - other.score - distance / 100


def search(position: Position, seat: int, depth: int, alpha: float, beta: float) -> float:
    """The value for `seat`. With double speed a snake moves twice, so turns do not alternate."""
    if position.outcome:
        return WIN * (2 * position.outcome.scores[seat] - 1)
    is_own_turn = position.mover == seat
    if not position.safe_moves:
        return -WIN if is_own_turn else WIN
    if depth == 0:
        return estimate(position, seat)
    for direction in position.safe_moves:
        value = search(position.play(direction), seat, depth - 1, alpha, beta)
        alpha, beta = (max(alpha, value), beta) if is_own_turn else (alpha, min(beta, value))
        if alpha >= beta:
            break
    return alpha if is_own_turn else beta


def best_move(position: Position, depth: int) -> int:
    def value(direction: int) -> float:
        return search(position.play(direction), position.mover, depth - 1, -WIN, WIN)

    return max(position.safe_moves, key=value, default=0)


def main(depth: int, games: int) -> None:
    def alpha_beta(positions: list[Position], masks: np.ndarray) -> list[int]:
        return [best_move(position, depth) for position in positions]

    result = snake_arena.evaluate(alpha_beta, "greedy", games=games, observation="position")
    print("score {score:.2f}, 95% {score_low:.2f} to {score_high:.2f}".format(**result))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--depth", type=int, default=5, help="moves to look ahead, of either snake")
    parser.add_argument("--games", type=int, default=40)
    main(**vars(parser.parse_args()))
