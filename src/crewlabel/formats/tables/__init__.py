"""Reading any kind of table into cells of text, and writing tables."""
