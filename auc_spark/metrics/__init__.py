"""The arithmetic, in NumPy alone. Everything here works on many segments at once."""
