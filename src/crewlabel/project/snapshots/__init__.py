"""Reading what the worker's refits have published."""
