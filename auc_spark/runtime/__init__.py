"""Where the steps run: in Spark, or in this process. Only here are bytes, tasks and threads."""
