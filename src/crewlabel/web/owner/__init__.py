"""The owner's routes and pages."""

from crewlabel.web.owner import (
    api,
    audits,
    browsing,
    exchange,
    finishing,
    joining,
    machines,
    metrics,
    overview,
    people,
    plots,
    settings,
    uploads,
)

_MODULES = (api, uploads, joining, metrics, overview, browsing, people, audits, machines, exchange, settings, plots)
ROUTERS = [*(module.router for module in _MODULES), people.for_reviewers, plots.for_reviewers, finishing.pages]
