"""Finishing a project: the owner's queue, and the certificate that it ends in."""
