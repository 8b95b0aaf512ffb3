"""The user's Spark SQL: read as a tree, and computed with no JVM where that equals Spark.

`tree.py`, `mentions.py` and `translate.py` import sqlglot, so only a job with SQL imports them.
"""
