"""The gRPC service: its front, store and workers."""
