"""The Python client of Thence. Start with `thence.local()` or `thence.connect()`."""

import lazy_loader

# Names load on first use, so that the engines can share terms and errors without loading gRPC.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
