"""A worker: a disposable process that holds one knowledge base and serves one request at a time."""
