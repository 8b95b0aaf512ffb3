"""The steps from rows to tables. They name no metric; start at `engine.py`."""
