"""Other tools' formats: reading their exports, and writing labels for them."""
