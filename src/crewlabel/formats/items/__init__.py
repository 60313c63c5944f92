"""Reading items and their features: tables, arrays, folders and photos."""
