"""How machines' predictions enter the pooled model, and what the votes show about each machine."""
