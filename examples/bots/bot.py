"""A bot for the line protocol, in either game: the safe move that ends nearest to a food.

snake-arena eval "cmd:python3 examples/bots/bot.py" --vs greedy --games 100
"""

import sys

Cell = tuple[int, int]

# The change of row and column for each action.
STEPS = [(1, 0), (0, 1), (0, -1), (-1, 0), (1, 1), (-1, 1), (-1, -1), (1, -1)]


def cells(numbers: list[int]) -> list[Cell]:
    return list(zip(numbers[::2], numbers[1::2], strict=True))


def choose(state: dict[str, list[int]]) -> int:
    head_row, head_column = cells(state["you"])[0]
    food = cells(state["food"])

    def distance(action: int) -> int:
        row, column = head_row + STEPS[action][0], head_column + STEPS[action][1]
        return min((abs(row - r) + abs(column - c) for r, c in food), default=0)

    return min(state["safe"], key=distance, default=0)


def main() -> None:
    state: dict[str, list[int]] = {}
    for line in sys.stdin:
        word, *values = line.split()
        if word == "snake-arena" and values != ["1"]:
            sys.exit("this bot speaks version 1 of the protocol")
        elif word == "start":
            print("ready", flush=True)
        elif word == "go":
            print(choose(state), flush=True)
        elif word != "game":
            state[word] = [int(value) for value in values]


if __name__ == "__main__":
    main()
