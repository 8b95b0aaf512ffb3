"""What every layer needs of Spark: its session, Arrow in and out, and our code on its executors."""
