"""The web server, with its routes, pages and static files."""
