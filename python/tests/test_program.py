import signal
import subprocess
import sys
import time

import pytest
from conftest import PROGRAM, run

import snake_arena

posix = pytest.mark.skipif(sys.platform == "win32", reason="it sends signals")


def test_the_program_runs_and_passes_on_its_exit_code():
    assert run("--version").stdout.split() == ["snake-arena", snake_arena.__version__]
    failed = run("eval", "greedi")
    assert failed.returncode == 2
    assert "did you mean `greedy`" in failed.stderr


def interrupt(arguments, curve):
    def has_a_row():
        return curve.exists() and len(curve.read_text().splitlines()) > 1

    with subprocess.Popen([*PROGRAM, *arguments], stderr=subprocess.DEVNULL) as program:
        try:
            while not has_a_row() and program.poll() is None:
                time.sleep(0.02)
            program.send_signal(signal.SIGINT)
            return program.wait(120)
        finally:
            program.kill()


@posix
def test_ctrl_c_ends_a_command():
    command = [*PROGRAM, "eval", "greedy", "--games", "1e9", "--csv", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as program:
        program.stdout.readline()
        program.send_signal(signal.SIGINT)
        program.communicate(timeout=120)
    assert program.returncode == -signal.SIGINT


@posix
def test_ctrl_c_makes_training_save_its_work(tmp_path):
    folder = tmp_path / "run"
    arguments = ["train", "smoke", "--steps", "1e9", "--out", folder]
    assert interrupt(arguments, folder / "train.csv") == 130
    assert (folder / "checkpoint.bin").exists()
