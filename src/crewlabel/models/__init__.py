"""The statistical models: arrays in, arrays out, with no I/O, no clock and no global randomness."""
