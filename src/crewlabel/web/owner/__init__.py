"""The owner's routes and pages."""

from crewlabel.web.owner import files, labels, metrics, pages, people, plots, work

ROUTERS = [module.router for module in (work, people, labels, files, metrics, pages, plots)]
