"""Joins labels from a second table. `plan.py` has the rules, which both runtimes follow."""
