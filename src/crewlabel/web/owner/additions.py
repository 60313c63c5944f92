"""The page of the additions."""

from crewlabel.web.routing import page_router

router = page_router()
