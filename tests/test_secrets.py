import pytest

from auc_spark.errors import InputError
from auc_spark.inputs.source_options import Source
from auc_spark.log import log
from auc_spark.secrets import redact, redacted_options, without_named_secrets


@pytest.mark.parametrize(
    "template",
    [
        "jdbc:postgresql://db:5432/x?user=ann&password={}&ssl=true",
        "jdbc:sqlserver://db;user=ann;PWD={};encrypt=true",
        "jdbc:oracle:thin:ann/{}@db:1521/x",
        "s3a://AKIA:{}@bucket/scores",
        "https://account.example/scores?sv=1&sig={}",
        "https://bucket.example/s?X-Amz-Signature={}&X-Amz-Expires=60",
        "--conf spark.hadoop.fs.s3a.secret.key={} --label clicked",
        "fs.azure.account.key.store.dfs.core.windows.net={}",
        "OPTIONS (user 'ann', password {})",
        "Authorization: Bearer {}",
    ],
)
def test_a_secret_in_text_is_hidden_and_the_rest_is_kept(template):
    secret = "'p4ss/w0rd+x'" if "OPTIONS" in template else "p4ss/w0rd+x"
    assert redact(template.format(secret)) == template.format("***")


@pytest.mark.parametrize(
    "condition",
    [
        "api_key = 'abc123'",
        "`api_key`='abc123'",
        "api_key == 'abc123' AND n > 5",
        'api_key <> "abc123"',
        "api_key = 'it''s abc123'",
        "lower(api_key) = lower('abc123')",
        "api_key NOT LIKE 'abc123%'",
        "t.api_key IN ('x', 'abc123')",
        "'abc123' = t.api_key",
        "aes_decrypt(unbase64(api_key), 'abc123', 'GCM') > 5",
    ],
)
def test_a_secret_in_a_condition_is_hidden_however_it_is_compared(condition):
    hidden = without_named_secrets(condition)
    assert "abc123" not in hidden
    assert "api_key" in hidden
    assert without_named_secrets(hidden) == hidden


def test_errors_and_log_records_hide_secrets(caplog):
    assert str(InputError("Cannot read s3a://id:hunter22@b/x")) == "Cannot read s3a://id:***@b/x"
    log.warning("Cannot read %s", "https://host/x?sig=hunter22")
    assert caplog.messages == ["Cannot read https://host/x?sig=***"]


@pytest.mark.parametrize(
    "text",
    [
        "abfss://container@account.example/scores",
        "hdfs://namenode:8020/users/ann@corp/scores",
        "country = 'US' AND token_count > 5",
        "token_count = 5 AND has_password = true",
        "scores/signature_type=wet/part-0.parquet",
        "Column 'token' holds 'x'",
    ],
)
def test_ordinary_text_is_kept(text):
    assert redact(text) == text


def test_options_are_hidden_by_name_at_any_depth():
    options = {
        "input": ("ftp://ann:abc@host/s.csv",),
        "reader_options": {"sfPassword": "x", "pem_private_key": "y", "user": "ann"},
        "bins": 200,
    }
    assert redacted_options(options) == {
        "input": ("ftp://ann:***@host/s.csv",),
        "reader_options": {"sfPassword": "***", "pem_private_key": "***", "user": "ann"},
        "bins": 200,
    }


def test_a_given_secret_is_hidden_even_without_its_name():
    source = Source.of({"input_format": "jdbc", "reader_options": ["password=tr0ub 4dor"]})
    assert redact("Login failed with tr0ub 4dor.") == "Login failed with ***."
    assert "tr0ub" not in repr(source)
