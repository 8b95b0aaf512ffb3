"""Finds the Spark session, or starts one."""

from pyspark.sql import SparkSession


def get_session() -> SparkSession:
    return SparkSession.getActiveSession() or SparkSession.builder.getOrCreate()
