"""The owner's routes and pages."""

from crewlabel.web.owner import (
    additions,
    api,
    browsing,
    classifier,
    cleaning,
    exchange,
    joining,
    judging,
    machines,
    metrics,
    overview,
    people,
    plots,
    queue,
    results,
    settings,
    webhooks,
)

_MODULES = (
    api,
    joining,
    metrics,
    overview,
    browsing,
    cleaning,
    judging,
    people,
    queue,
    results,
    machines,
    exchange,
    settings,
    plots,
    additions,
    classifier,
    webhooks,
)
ROUTERS = [*(module.router for module in _MODULES), api.uploads, people.for_reviewers, plots.for_reviewers]
