"""Reads and writes a TOML job file."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from auc_spark.cli.dates import holds_date
from auc_spark.errors import OptionError
from auc_spark.inputs.source_options import Source
from auc_spark.options import Options
from auc_spark.options.spellings import with_class_columns
from auc_spark.results.errors import cause_of
from auc_spark.results.exports.files import local_file
from auc_spark.results.storage import is_remote, local_path
from auc_spark.results.stored import no_pattern
from auc_spark.secrets import HIDDEN, redacted_options, without_named_secrets
from auc_spark.spark.session import get_session

# These belong to one run. In a job file, `date` would save every later run under the same day.
_OF_ONE_RUN = {"date", "from", "to", "run_id", "replace"}
# Stands where a secret was, since job files get shared and committed.
_SECRET = "{secret}"


def read(path: str) -> dict[str, Any]:
    try:
        content = _remote_bytes(path) if is_remote(path) else Path(local_path(path)).read_bytes()
        return tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise OptionError(f"Cannot read the job file {path}: {cause_of(error)}.") from None
    except ValueError as error:
        raise OptionError(f"The job file {path} is not valid TOML: {error}.") from None


def content_for(path: str, given: Mapping[str, Any]) -> bytes:
    """The job as a job file. Refused if `path` holds another, with comments or gates to lose."""
    import tomli_w

    spelt = with_class_columns(given)
    names = sorted(spelt.keys() - _OF_ONE_RUN, key=[*Source.names(), *spelt].index)
    # Read alone, a threshold such as "AA" is no score, so it stays as it was typed.
    as_typed = ("thresholds", "score_edges") if given.get("ratings") else ()
    job = {name: spelt[name] if name in as_typed else _plain(name, spelt[name]) for name in names}
    safe = without_named_secrets(job) | redacted_options(
        {name: job[name] for name in Source.names() if name in job}
    )
    content = tomli_w.dumps(_with_secrets_marked(job, safe)).encode()
    file = local_file(path)
    if file.exists() and not (file.is_file() and file.read_bytes() == content):
        raise OptionError(f"{path} exists already. Remove it, or give --save-config a new name.")
    return content


def refuse_missing_secrets(given: Mapping[str, Any]) -> None:
    for name, value in given.items():
        if _SECRET in str(value):
            raise OptionError(
                f"The job file has {_SECRET} in `{name}`, where --save-config left a secret out. "
                "Give that value again as a flag."
            )


def _plain(name: str, value: Any) -> Any:
    """As a person would write it in TOML: 0.5 for the flag's "0.5", and a table for NAME=VALUE."""
    group = Source if name in Source.names() else Options
    if name not in group.names() or isinstance(value, bool):
        return value
    if holds_date(value) and name not in ("derive", "only"):
        return value
    read = group.read({name: value})[name]
    if name == "segments":
        return [cross[0] if len(cross) == 1 else cross for cross in read]
    return read[0] if name == "input" and len(read) == 1 else read


def _with_secrets_marked(whole: Any, safe: Any) -> Any:
    if isinstance(safe, Mapping):
        return {name: _with_secrets_marked(whole[name], safe[name]) for name in safe}
    if isinstance(safe, list | tuple):
        return list(map(_with_secrets_marked, whole, safe))
    return whole if whole == safe else safe.replace(HIDDEN, _SECRET)


def _remote_bytes(path: str) -> bytes:
    """Through Spark, which has the connectors and the credentials, also behind Connect."""
    # The job may turn out to name a table, and Hive cannot be turned on later.
    reader = get_session(hive=True).read.format("binaryFile")
    try:
        files = reader.load(no_pattern(path)).select("content").take(2)
    except Exception as error:
        said = re.search(r"\[[A-Z_]+\] (.+)|Exception: (.+)", str(error))
        raise OSError((said[1] or said[2]).partition(" SQLSTATE")[0] if said else error) from None
    if len(files) != 1:
        raise OSError("it is empty, hidden or a folder")
    return bytes(files[0].content)
