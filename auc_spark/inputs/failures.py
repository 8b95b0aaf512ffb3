from auc_spark.inputs.spark.failures import explained_failures  # noqa: F401
