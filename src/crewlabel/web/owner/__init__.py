"""The owner's routes and pages."""

from crewlabel.web.owner import files, labelers, labels, metrics, pages, plots, settings

ROUTERS = [module.router for module in (settings, labelers, labels, files, metrics, pages, plots)]
