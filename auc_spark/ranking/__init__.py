"""The distributed part. engine.py lists its steps in the order in which the data flows."""
