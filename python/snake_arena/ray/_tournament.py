"""A tournament, with a task for each few of its jobs."""

import json
import shlex
from typing import Any

from ._cluster import Cluster
from ._files import Files, Packer
from ._program import CommandError, ask, note, run_here
from ._worker import INPUT, Task

# Starting the program costs more than a quick job, but long tasks share out badly.
TASKS_PER_WORKER = 4
MAX_JOBS_PER_TASK = 64


def run(arguments: list[str], cluster: Cluster, packer: Packer, options: list[str]) -> None:
    """`options` are those that the user must give again to resume."""
    listing = ask("tournament", "--list-jobs", *arguments)
    resume = f"--resume={listing['folder']}"
    try:
        # The final's jobs are listed only once the groups are complete.
        while listing["jobs"]:
            listing = _play_listed(listing, resume, cluster, packer)
    except (KeyboardInterrupt, CommandError):
        note(f"go on with `python -m snake_arena.ray tournament {shlex.join([resume, *options])}`")
        raise
    run_here("tournament", resume, *{"--json", "--grades", "--rec"}.intersection(arguments))


def _play_listed(listing: Any, resume: str, cluster: Cluster, packer: Packer) -> Any:
    """Plays and counts the jobs of `listing`, and returns the next listing."""
    jobs = listing["jobs"]
    size = min(max(len(jobs) // (TASKS_PER_WORKER * cluster.width()), 1), MAX_JOBS_PER_TASK)
    shares = [jobs[start : start + size] for start in range(0, len(jobs), size)]
    played, total = 0, sum(job["games"] for job in jobs)
    for ready in cluster.run([task_for(listing, share, packer) for share in shares]):
        lines = [line for one in ready.values() for line in packer.restore(one.stdout).splitlines()]
        # A worker's plan names absolute paths differently, which changes its checksum.
        results = [json.loads(line) | {"plan": listing["plan"]} for line in lines]
        text = "\n".join(map(json.dumps, results))
        listing = ask("tournament", resume, "--accept=-", stdin=text.encode())
        for outcome in ready.values():
            if outcome.error is not None:
                reason = packer.restore(outcome.error.encode()).decode()
                raise CommandError(f"a worker failed: {reason}")
        played += sum(len(result["games"]) for result in results)
        note(f"{played}/{total} games")
    return listing


def task_for(listing: Any, jobs: list[Any], packer: Packer) -> tuple[Task, list[Files]]:
    playing = {index for job in jobs for index in job["entrants"]} - set(listing["cannot_run"])
    entrants, luggage = list(listing["entrants"]), []
    entries = [entry for entry in listing.get("entries", []) if entry[0] in playing]
    for index in playing - {entry[0] for entry in entries}:
        packed = packer.agent(entrants[index]["agent"])
        entrants[index] = entrants[index] | {"agent": packed.name}
        luggage.append(packed.files)
    text = json.dumps(listing | {"entrants": entrants, "entries": entries, "jobs": jobs})
    return Task(["tournament", f"--play-jobs={INPUT}"], text), luggage
