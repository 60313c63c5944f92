"""Written answers: checking, listing, importing and grouping them."""
