"""A project's folder and database: making, opening, checking and backing them up."""
