from auc_spark.results.exports.spreadsheet import to_csv

__all__ = ["to_csv"]
