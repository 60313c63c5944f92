"""The page of the webhooks."""

from crewlabel.web.routing import page_router

router = page_router()
