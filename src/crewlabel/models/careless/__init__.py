"""The statistics that tell careless labelers from acceptable ones."""
