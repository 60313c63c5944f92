"""What the owner can change while people label: the settings and the classes."""
