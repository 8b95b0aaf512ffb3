"""The one logger. The command line prints its warnings, and no record holds a secret."""

import logging

from auc_spark.secrets import redact


def _hide_secrets(record: logging.LogRecord) -> bool:
    record.msg = redact(record.getMessage())
    record.args = ()
    return True


log = logging.getLogger("auc_spark")
log.addFilter(_hide_secrets)
