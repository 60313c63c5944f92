"""The maths: arrays in, arrays out. No I/O, no clock, no global randomness."""
