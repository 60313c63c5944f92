"""`Project`, the one way in: its interface, and its implementations on a folder and over HTTP."""
