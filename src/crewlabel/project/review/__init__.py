"""What the owner does with labels: browsing, deciding and auditing them."""
