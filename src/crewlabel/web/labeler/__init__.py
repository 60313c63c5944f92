"""The labelers' routes and pages."""
