"""Everything that can be asked of a project, each declared once.

An operation is a subclass of `Operation`. Its fields are the request, `run` is the handler, and the return type of
`run` is the reply. Its class keywords give the route, the role that may call it, and the words for the log.
The server derives a route from each subclass in `OPERATIONS`, and `Project.call` runs one in this process or through
that route. Pages, commands and the methods of `Project` all go through `Project.call`.
"""

from importlib import import_module
from pkgutil import iter_modules

from crewlabel.operations.base import OPERATIONS

__all__ = ["OPERATIONS"]

for _module in iter_modules(__path__):  # each registers its operations
    import_module(f"{__name__}.{_module.name}")
