"""The tables for published models."""
