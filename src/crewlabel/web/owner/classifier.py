"""The page of the classifier and its published versions."""

from crewlabel.web.routing import page_router

router = page_router()
