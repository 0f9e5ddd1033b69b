"""Tunes two settings with Optuna, which stops poor trials at one of their evaluations.

pip install . optuna && python python/examples/optuna_search.py runs/optuna
"""

import argparse
import json
from pathlib import Path
from typing import Any

import optuna

import snake_arena


def objective(trial: optuna.Trial, out: Path, steps: int) -> float:
    def report(kind: str, row: dict[str, Any]) -> None:
        if kind == "eval":
            trial.report(row["mean_food"], row["step"])
            if trial.should_prune():
                # `train` saves the run, and lets the exception through.
                raise optuna.TrialPruned

    run = snake_arena.train(
        "solo",
        out=out / f"trial-{trial.number}",
        progress=report,
        steps=steps,
        gamma=trial.suggest_float("gamma", 0.8, 0.99),
        optimizer={"learning_rate": trial.suggest_float("learning_rate", 1e-5, 1e-2, log=True)},
        eval={"every": "25%", "games": 50, "final_games": 200},
    )
    # The closing games are fresh ones, so they do not flatter the best model.
    [closing] = json.loads((run.folder / "result.json").read_text())["results"]
    return float(closing["mean_food"])


def main(out: Path, trials: int, steps: int) -> optuna.Study:
    study = optuna.create_study(
        direction="maximize",
        sampler=optuna.samplers.TPESampler(seed=0),
        pruner=optuna.pruners.MedianPruner(n_startup_trials=2),
    )
    study.optimize(lambda trial: objective(trial, out, steps), trials)
    print(f"best: {study.best_value:.1f} food with {study.best_params}")
    return study


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a new folder for the runs")
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--steps", type=int, default=200_000)
    main(**vars(parser.parse_args()))
