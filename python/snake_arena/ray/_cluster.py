"""All that touches Ray, which is imported late because it reads its settings on import."""

import logging
import os
import socket
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from ._files import Files
from ._program import BAD_INPUT, CommandError, note, stop_on_sigterm
from ._worker import KilledError, Outcome, Task, perform

RETRIES = 3
CONNECT_SECONDS = 10
DEVICES = ("cpu", "wgpu", "cuda")
LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
Saved = Callable[[int], dict[str, bytes]]


def keep_to_loopback() -> None:
    """Makes the Ray nodes that this process starts neither listen nor speak to other machines."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    # Otherwise Ray trades 127.0.0.1 for the address of the route to a public DNS server.
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    from ray._private.node import Node

    # With the dashboard and usage reports off, this server's one remaining deed is to ask the
    # clouds' metadata addresses where it runs. Ray has no setting against that.
    Node.start_api_server = lambda *_, **__: None  # type: ignore[method-assign]


class Cluster:
    """Runs tasks with the same options. It starts or joins Ray only once there is work."""

    def __init__(self, address: str, jobs: int | None, threads: int, device: str) -> None:
        if device.lower() not in DEVICES:
            raise CommandError(f"--device must be one of {', '.join(DEVICES)}", BAD_INPUT)
        self._address = address
        self._jobs = jobs
        self._needs = {"CPU": threads, "GPU": int(device.lower() != "cpu")}
        self._warnings: set[str] = set()
        self._options = [f"--threads={threads}", f"--device={device}"]

    def close(self) -> None:
        if "_ray" in vars(self):
            self._ray.shutdown()

    def width(self) -> int:
        """About how many tasks run at once."""
        cpus = int(self._ray.cluster_resources().get("CPU", 0))
        return self._jobs or max(1, cpus // self._needs["CPU"])

    def run(
        self, tasks: Sequence[tuple[Task, list[Files]]], saved: Saved = lambda _: {}
    ) -> Iterator[dict[int, Outcome]]:
        """Yields the outcomes that are ready, by their tasks' indices, up to the last of each.

        A task begins, and begins again, from the files that `saved` gives for its index.
        """
        ray = self._ray
        self._check_fit(ray, max(task.memory for task, _ in tasks))
        needs = {"num_cpus": self._needs["CPU"], "num_gpus": self._needs["GPU"]}
        remote = ray.remote(max_retries=0, **needs)(perform)
        # Files that many tasks need are stored once.
        shared = {id(files): files for _, luggage in tasks for files in luggage if files}
        stored = {key: ray.put(files) for key, files in shared.items()}
        waiting, deaths = deque(range(len(tasks))), Counter[int]()
        running: dict[Any, int] = {}
        while waiting or running:
            while waiting and len(running) < (self._jobs or len(tasks)):
                task, luggage = tasks[index := waiting.popleft()]
                arguments, output = [*task.arguments, *self._options], saved(index) | task.output
                references = [stored[id(files)] for files in luggage if files]
                start = remote.options(memory=task.memory or None).remote
                running[start(replace(task, arguments=arguments, output=output), *references)] = (
                    index
                )
            ray.wait(list(running))
            outcomes = {}
            for stream in ray.wait(list(running), num_returns=len(running), timeout=0)[0]:
                index = running[stream]
                outcome, has_died = self._next(stream)
                if outcome.is_last:
                    del running[stream]
                deaths[index] += has_died
                if has_died and deaths[index] <= RETRIES:
                    waiting.appendleft(index)
                else:
                    outcomes[index] = outcome
                for warning in set(outcome.warnings) - self._warnings:
                    self._warnings.add(warning)
                    note(f"{warning} (on a worker)")
            if outcomes:
                yield outcomes

    def _next(self, stream: Any) -> tuple[Outcome, bool]:
        """A task's next outcome, and whether that is its death."""
        try:
            return self._ray.get(next(stream)), False
        except self._ray.exceptions.OutOfMemoryError:
            advice = "Ray kept stopping it, as its node was short of memory; lower --jobs"
            return Outcome(error=advice), True
        except self._ray.exceptions.RayError as error:
            cause = getattr(error, "cause", None)
            has_died = cause is None or isinstance(cause, KilledError)
            return Outcome(error=str(cause or error).strip()), has_died

    @cached_property
    def _ray(self) -> Any:
        host, _, port = self._address.rpartition("://")[2].rpartition(":")
        if self._address not in ("local", "auto"):
            self._check_reachable(host, port)
        options: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
        if self._address == "local" or (host in LOOPBACK and "://" not in self._address):
            keep_to_loopback()
        # A driver that joins must name no address: its node may go by any of the machine's.
        if self._address == "local":
            options |= {"include_dashboard": False, "_node_ip_address": LOOPBACK[0]}
        import ray

        try:
            ray.init(self._address, **options)
        except Exception as error:
            raise CommandError(f"cannot use Ray at `{self._address}`: {error}") from error
        # Ray has put a handler of its own in place.
        stop_on_sigterm()
        return ray

    def _check_reachable(self, host: str, port: str) -> None:
        """Ray itself would keep trying for many minutes."""
        if not host or not port.isdecimal() or int(port) > 65535:
            raise CommandError("--address must be HOST:PORT, auto or local", BAD_INPUT)
        try:
            socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS).close()
        except OSError as error:
            raise CommandError(f"no Ray answers at {self._address}: {error}") from error

    def _check_fit(self, ray: Any, memory: int) -> None:
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        needs = {
            name: amount for name, amount in (self._needs | {"memory": memory}).items() if amount
        }
        if any(all(node.get(name, 0) >= needs[name] for name in needs) for node in nodes):
            return
        wanted = " and ".join(
            f"{amount / 1e9:.1f} GB of memory" if name == "memory" else f"{amount} {name}"
            for name, amount in needs.items()
        )
        problem = f"a task needs {wanted}, which no node has"
        if self._address == "local":
            raise CommandError(f"{problem}; change --threads, --device or the settings", BAD_INPUT)
        note(f"{problem}; waiting for one to join")
