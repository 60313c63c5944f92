"""The owner's routes and pages."""

from crewlabel.web.owner import (
    api,
    browsing,
    exchange,
    joining,
    machines,
    metrics,
    overview,
    people,
    plots,
    queue,
    settings,
)

_MODULES = (api, joining, metrics, overview, browsing, people, queue, machines, exchange, settings, plots)
ROUTERS = [*(module.router for module in _MODULES), api.uploads, people.for_reviewers, plots.for_reviewers]
