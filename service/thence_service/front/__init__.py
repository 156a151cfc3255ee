"""The front: checks access and limits, commits writes and routes. It never reasons."""

import os

# Where starting a worker takes a fork, gRPC's fork handlers can abort the child before it execs.
os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"
