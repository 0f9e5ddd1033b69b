"""All that touches Ray, which is imported late because it reads its settings on import."""

import logging
import os
import socket
from collections import deque
from collections.abc import Iterator, Sequence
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
        self._options = [f"--threads={threads}", f"--device={device}"]

    def close(self) -> None:
        if "_ray" in vars(self):
            self._ray.shutdown()

    def width(self) -> int:
        """About how many tasks run at once."""
        cpus = int(self._ray.cluster_resources().get("CPU", 0))
        return self._jobs or max(1, cpus // self._needs["CPU"])

    def run(self, tasks: Sequence[tuple[Task, list[Files]]]) -> Iterator[dict[int, Outcome]]:
        """Yields each task's outcome once, by its index, with all others that are ready."""
        ray = self._ray
        remote = ray.remote(
            num_cpus=self._needs["CPU"],
            num_gpus=self._needs["GPU"],
            max_retries=RETRIES,
            retry_exceptions=[KilledError],
        )(perform)
        # Files that many tasks need are stored once.
        shared = {id(files): files for _, luggage in tasks for files in luggage if files}
        stored = {key: ray.put(files) for key, files in shared.items()}
        waiting = deque(enumerate(tasks))
        running: dict[Any, int] = {}
        while waiting or running:
            while waiting and len(running) < (self._jobs or len(tasks)):
                index, (task, luggage) = waiting.popleft()
                task = replace(task, arguments=[*task.arguments, *self._options])
                references = [stored[id(files)] for files in luggage if files]
                running[remote.remote(task, *references)] = index
            ray.wait(list(running))
            ready, _ = ray.wait(list(running), num_returns=len(running), timeout=0)
            yield {running.pop(reference): self._outcome(reference) for reference in ready}

    def _outcome(self, reference: Any) -> Outcome:
        try:
            outcome: Outcome = self._ray.get(reference)
        except self._ray.exceptions.OutOfMemoryError:
            return Outcome(
                error="Ray kept stopping it, as its node was short of memory; lower --jobs"
            )
        except self._ray.exceptions.RayError as error:
            return Outcome(error=str(getattr(error, "cause", error)).strip())
        return outcome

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
        # `max_retries` does not count the tries that Ray ends for lack of memory.
        os.environ.setdefault("RAY_task_oom_retries", str(RETRIES))
        import ray

        try:
            ray.init(self._address, **options)
        except Exception as error:
            raise CommandError(f"cannot use Ray at `{self._address}`: {error}") from error
        # Ray has put a handler of its own in place.
        stop_on_sigterm()
        self._check_fit(ray)
        return ray

    def _check_reachable(self, host: str, port: str) -> None:
        """Ray itself would keep trying for many minutes."""
        if not host or not port.isdecimal() or int(port) > 65535:
            raise CommandError("--address must be HOST:PORT, auto or local", BAD_INPUT)
        try:
            socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS).close()
        except OSError as error:
            raise CommandError(f"no Ray answers at {self._address}: {error}") from error

    def _check_fit(self, ray: Any) -> None:
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        needs = {name: amount for name, amount in self._needs.items() if amount}
        if any(all(node.get(name, 0) >= needs[name] for name in needs) for node in nodes):
            return
        wanted = " and ".join(f"{amount} {name}" for name, amount in needs.items())
        problem = f"a task needs {wanted}, which no node has"
        if self._address == "local":
            raise CommandError(f"{problem}; change --threads or --device", BAD_INPUT)
        note(f"{problem}; waiting for one to join")
