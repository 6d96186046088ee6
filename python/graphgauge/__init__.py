"""Fast, exact evaluation of graph generators and link predictors."""

from graphgauge import descriptors
from graphgauge._core import __version__
from graphgauge.errors import InputError
from graphgauge.graphs import GraphSet
from graphgauge.threads import get_num_threads, set_num_threads

__all__ = [
    "GraphSet",
    "InputError",
    "__version__",
    "descriptors",
    "get_num_threads",
    "set_num_threads",
]
