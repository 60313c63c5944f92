"""Routes, pages and static files."""
