"""Serves a Ray cluster on loopback, with a node in each given folder, until its input ends."""

import os
import sys

from snake_arena.ray._cluster import keep_to_loopback

if __name__ == "__main__":
    keep_to_loopback()
    from ray.cluster_utils import Cluster

    cluster = Cluster()
    for folder in sys.argv[1:]:
        os.chdir(folder)
        os.environ["TMPDIR"] = folder
        cluster.add_node(node_ip_address="127.0.0.1", include_dashboard=False, wait=False)
    cluster.wait_for_nodes(timeout=120)
    print(cluster.address, flush=True)
    sys.stdin.read()
    cluster.shutdown()
