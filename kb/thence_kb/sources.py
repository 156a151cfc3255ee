from thence.sources import *  # noqa: F403
from thence.sources import MAX_SOURCE_BYTES as MAX_SOURCE_BYTES
from thence.sources import Kind as Kind
from thence.sources import Source as Source
