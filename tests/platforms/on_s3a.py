"""Run by test_s3.py on Spark 3.5 with the real S3A: on_s3a.py ENDPOINT JARS. It ends by SIGKILL."""

import gzip
import itertools
import os
import signal
import sys

import pandas as pd
import pytest
from pyspark.sql import SparkSession

from auc_spark import InputError, evaluate, roc_auc
from auc_spark.cli import main
from auc_spark.results import history, lease, load
from auc_spark.results.storage import open_storage
from auc_spark.results.storage.hadoop import HadoopStorage
from tests.results.samples import contents, in_spark, sample

OLD, NEW = sample(2), sample(3)
GATE = {"max_drop_vs_previous": 0.5, "allow_first_date": True}


def start(endpoint, jars):
    s3a = {
        "endpoint": endpoint,
        "path.style.access": "true",
        "connection.ssl.enabled": "false",
        "aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        "access.key": "dummy",
        "secret.key": "dummy",
    }
    settings = {f"spark.hadoop.fs.s3a.{name}": value for name, value in s3a.items()} | {
        "spark.driver.extraClassPath": jars,
        "spark.driver.extraJavaOptions": (
            "-Dcom.amazonaws.sdk.disableEc2Metadata=true -XX:TieredStopAtLevel=1"
        ),
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
    }
    return SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()


def saving_loading_history_and_gates(spark, out):
    assert OLD.save(out, date="2027-01-01", gates=[GATE]).passed
    OLD.save(out, date="2027-01-02")
    saved = in_spark(spark, NEW).save(out, date="2027-01-02", gates=[GATE])

    assert saved.verdicts[0]["against"] == "2027-01-01"
    assert contents(load(out, "2027-01-02")) == contents(NEW)
    assert history(out).count() == 6 + 8
    assert main(["gate", out, "--date=2027-01-02"]) == 0
    assert sorted(open_storage(out).entries()) == ["date=2027-01-01", "date=2027-01-02"]


def a_date_that_lost_its_manifest(out):
    open_storage(out).remove("date=2027-01-02/run.json")
    (verdict,) = OLD.save(out, date="2027-01-03", gates=[GATE]).verdicts
    assert not verdict["passed"]
    assert "2027-01-02 cannot be read" in verdict["summary"]


def only_a_staged_folder(out):
    open_storage(out).write(f".latest.staged-{lease.new_token()}/metrics/part.parquet", b"x")
    assert main(["gate", out]) == 2


def a_job_file_in_the_bucket(out):
    storage = open_storage(out)
    storage.write("scores.csv", b"y,s\n1,.9\n1,.4\n0,.5\n0,.1\n")
    job = f'input = "{out}/scores.csv"\noutput = "{out}/result"\nlabel = "y"\nscores = "s"'
    storage.write("job.toml", job.encode())
    assert main(["run", f"--config={out}/job.toml"]) == 0
    assert load(f"{out}/result").to_arrow("metrics")["auc"].to_pylist() == [0.75]
    assert main(["run", f"--config={out}/absent.toml"]) == 2


def inputs_in_the_bucket(out):
    """The two days hold a positive and a negative each, and together an AUC of 0.75."""
    storage = open_storage(out)
    for day, scores in (("01", [0.9, 0.5]), ("02", [0.4, 0.1])):
        rows, folder = pd.DataFrame({"y": [1, 0], "s": scores}), f"day=2027-01-{day}"
        text = "Export\n" + rows.to_csv(index=False, sep=";", decimal=",")
        storage.write(f"csv/{folder}/a b.csv.gz", gzip.compress(text.encode()))
        storage.write(f"json/{folder}/a.json", rows.to_json(orient="records").encode())
        storage.write(f"parquet/{folder}/a.parquet", rows.to_parquet())
    for name in ("csv", "json", "parquet"):
        result = evaluate(f"{out}/{name}", label="y", scores="s", segments="day")
        assert result.to_arrow("metrics")["auc"].to_pylist() == [0.75, 1, 1]
    storage.write("parquet/day=2027-01-01/late.parquet", rows[["y"]].to_parquet())
    with pytest.raises(InputError, match=r"lacks the column 's'.*late\.parquet"):
        roc_auc(f"{out}/parquet", "y", "s")
    assert roc_auc(f"{out}/parquet", "y", "s", where="day = '2027-01-02'") == 1


def cut_off_between_the_renames(out):
    """As after a kill, the run changes nothing more, not even to tidy up."""
    OLD.save(out)
    rename, renames = HadoopStorage.rename, itertools.count()
    with pytest.MonkeyPatch.context() as patch:

        def rename_once(*arguments):
            if next(renames):
                patch.setattr(HadoopStorage, "remove", lambda *_: None)
                raise OSError("cut off")
            rename(*arguments)

        patch.setattr(HadoopStorage, "rename", rename_once)
        with pytest.raises(OSError, match="cut off"):
            NEW.save(out)
    assert contents(load(out)) == contents(OLD)
    NEW.save(out)
    assert contents(load(out)) == contents(NEW)


def killed_between_the_renames(out):
    OLD.save(out)
    rename = HadoopStorage.rename

    def rename_and_die(*arguments):
        rename(*arguments)
        print("All steps passed.", flush=True)
        os.kill(os.getpid(), signal.SIGKILL)

    HadoopStorage.rename = rename_and_die
    NEW.save(out)


if __name__ == "__main__":
    spark = start(*sys.argv[1:])
    lease.LEASE_SECONDS = 3
    saving_loading_history_and_gates(spark, "s3a://bucket/daily")
    a_date_that_lost_its_manifest("s3a://bucket/daily")
    only_a_staged_folder("s3a://bucket/staged")
    a_job_file_in_the_bucket("s3a://bucket/job")
    inputs_in_the_bucket("s3a://bucket/inputs")
    cut_off_between_the_renames("s3a://bucket/cut")
    killed_between_the_renames("s3a://bucket/killed")
