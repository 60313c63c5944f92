"""Connections, transactions and locks, on SQLite and PostgreSQL alike."""
