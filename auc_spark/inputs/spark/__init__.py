"""What is particular to Spark in reading a table."""
