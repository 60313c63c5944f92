"""The owner's routes and pages."""

from crewlabel.web.owner import (
    downloads,
    finishing,
    labelers,
    labels,
    machines,
    metrics,
    pages,
    plots,
    settings,
    uploads,
)

_MODULES = (settings, labelers, labels, machines, finishing, uploads, downloads, metrics, pages, plots)
ROUTERS = [*(module.router for module in _MODULES), machines.pages, finishing.pages]
