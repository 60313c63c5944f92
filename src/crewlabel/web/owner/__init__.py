"""The owner's routes and pages."""

from crewlabel.web.owner import downloads, labelers, labels, metrics, pages, plots, settings, uploads

ROUTERS = [module.router for module in (settings, labelers, labels, uploads, downloads, metrics, pages, plots)]
