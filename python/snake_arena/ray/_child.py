"""The program as a worker runs it: `SCRATCH ARGUMENTS...`. It never outlives the worker."""

import os
import shutil
import sys
import threading

from snake_arena.__main__ import main


def end_with_worker(scratch: str) -> None:
    os.read(sys.stdin.fileno(), 1)
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=end_with_worker, args=[sys.argv.pop(1)], daemon=True).start()
    sys.exit(main())
