"""A save that is killed, fails or races at any step loses nothing."""

import itertools
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from auc_spark.results import NoResultError, destination, lease, load, staging
from auc_spark.results.layout import DateFolder
from auc_spark.results.storage import open_storage
from tests.results.samples import contents, sample

OLD, NEW, NEXT = 2, 3, 4


@pytest.fixture(autouse=True)
def short_report(monkeypatch):
    """These tests save hundreds of times, and what the report says does not matter to them."""
    monkeypatch.setattr(staging, "render_page", lambda result, context: repr(result.info))


def which(output):
    found = contents(load(output))
    (segments,) = [n for n in (OLD, NEW, NEXT) if found == contents(sample(n))]
    return segments


def before_each_change(patch, output, hook):
    """Calls the hook before each change to the file system, and in the middle of each write."""
    kind = type(destination.open_storage(output))

    def hooked(original, is_write):
        def change(self, name, *arguments):
            hook()
            if is_write and arguments[0]:
                original(self, name, arguments[0][: len(arguments[0]) // 2])
                hook()
            return original(self, name, *arguments)

        return change

    for name in ("write", "rename", "remove"):
        patch.setattr(kind, name, hooked(getattr(kind, name), name == "write"))


def states_while_saving(place, name, segments):
    """A copy of the output folder as a kill at each step would leave it."""
    states = []

    def copy():
        states.append(f"{name}-{len(states)}")
        shutil.copytree(place.disk / name, place.disk / states[-1])
        for marker in (place.disk / states[-1]).glob(".latest.lease-*"):
            os.utime(marker, (0, 0))

    with pytest.MonkeyPatch.context() as patch:
        before_each_change(patch, f"{place.url}/{name}", copy)
        sample(segments).save(f"{place.url}/{name}")
    return states


def assert_a_rerun_tidies_up(place, state, notes):
    sample(NEXT).save(f"{place.url}/{state}")
    folder = place.disk / state
    assert which(f"{place.url}/{state}") == NEXT
    assert len(pd.read_parquet(folder / "latest/metrics")) == len(sample(NEXT).held["metrics"])
    assert [path.read_text() for path in folder.glob("latest/notes.txt")] == notes
    assert not [*folder.glob(".latest.kept-*"), *folder.glob(".latest.lease-*")]


def with_an_old_result(place, name="out"):
    sample(OLD).save(f"{place.url}/{name}")
    (place.disk / name / "latest/notes.txt").write_text("mine")


EVERYWHERE = ["local", "object_store", pytest.param("viewfs", marks=pytest.mark.slow)]


@pytest.mark.parametrize("place", EVERYWHERE, indirect=True)
def test_a_kill_at_any_step_leaves_the_old_result_and_then_the_new(place):
    with_an_old_result(place)
    states = states_while_saving(place, "out", NEW)

    found = [which(f"{place.url}/{state}") for state in states]
    assert found == sorted(found)
    assert set(found) == {OLD, NEW}
    for state in states:
        assert_a_rerun_tidies_up(place, state, ["mine"])


def test_a_first_save_that_is_killed_leaves_nothing_or_all(object_store):
    (object_store.disk / "out").mkdir()
    outcomes = []
    for state in states_while_saving(object_store, "out", NEW):
        try:
            outcomes.append(which(f"{object_store.url}/{state}"))
        except NoResultError:
            outcomes.append(0)
        assert_a_rerun_tidies_up(object_store, state, [])
    assert outcomes == sorted(outcomes)
    assert set(outcomes) == {0, NEW}


def test_a_second_kill_on_top_of_a_half_done_swap_loses_nothing(object_store):
    with_an_old_result(object_store)
    half_done = [
        state
        for state in states_while_saving(object_store, "out", NEW)
        if list(object_store.disk.glob(f"{state}/.latest.kept-*"))
    ]
    for first in half_done[5::20]:
        before = which(f"{object_store.url}/{first}")
        states = states_while_saving(object_store, first, NEXT)
        assert {which(f"{object_store.url}/{state}") for state in states} == {before, NEXT}


@pytest.mark.parametrize("place", ["local", EVERYWHERE[-1]], indirect=True)
def test_an_error_at_any_step_leaves_a_whole_result_at_its_usual_path(place):
    for failing in itertools.count():
        name, steps = f"out{failing}", itertools.count()
        with_an_old_result(place, name)

        def fail(failing=failing, steps=steps):
            if next(steps) == failing:
                raise OSError("No space left on device")

        with pytest.MonkeyPatch.context() as patch:
            before_each_change(patch, f"{place.url}/{name}", fail)
            try:
                sample(NEW).save(f"{place.url}/{name}")
                expected = NEW
            except OSError:
                expected = OLD
        assert which(f"{place.url}/{name}") == expected
        plain = pd.read_parquet(place.disk / name / "latest/metrics")
        assert len(plain) == len(sample(expected).held["metrics"])
        if next(steps) <= failing:
            break
    assert failing > 20


def test_a_staged_folder_is_swept_only_once_no_run_can_own_it(tmp_path):
    abandoned = tmp_path / DateFolder(None).beside("staged", f"1-{'0' * 32}")
    in_use = tmp_path / DateFolder(None).beside("staged", lease.new_token())
    abandoned.mkdir()
    in_use.mkdir()

    sample(NEW).save(tmp_path)
    assert (abandoned.exists(), in_use.exists()) == (False, True)


def test_a_run_that_holds_the_lease_keeps_it_past_its_term(tmp_path, monkeypatch):
    monkeypatch.setattr(lease, "LEASE_SECONDS", 1.5)
    with ThreadPoolExecutor() as pool:
        with lease.turn(open_storage(tmp_path), DateFolder(None)):
            waiting = pool.submit(sample(NEW).save, tmp_path)
            with pytest.raises(TimeoutError):
                waiting.result(timeout=3)
        waiting.result()
    assert which(tmp_path) == NEW


def test_no_run_waits_for_the_lease_for_ever(tmp_path, monkeypatch):
    monkeypatch.setattr(lease, "LONGEST_WAIT_SECONDS", 0)
    with (
        lease.turn(open_storage(tmp_path), DateFolder(None)),
        pytest.raises(OSError, match="Another run"),
    ):
        sample(NEW).save(tmp_path)
    assert os.listdir(tmp_path) == []


def test_racing_runs_leave_one_whole_result_and_readers_never_see_a_mix(place):
    with_an_old_result(place)
    output, start = f"{place.url}/out", threading.Barrier(2)

    def race(segments):
        for _ in range(3):
            start.wait(timeout=300)
            sample(segments).save(output)

    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(race, segments) for segments in (NEW, NEXT)]
        while not all(run.done() for run in runs):
            assert which(output) in (OLD, NEW, NEXT)
        for run in runs:
            run.result()
    assert which(output) in (NEW, NEXT)
    assert os.listdir(place.disk / "out") == ["latest"]
    assert (place.disk / "out/latest/notes.txt").read_text() == "mine"


KILLED_BETWEEN_RENAMES = """
import os, signal, sys
from tests.results.samples import sample

from auc_spark.results.storage.arrow import ArrowStorage

rename = ArrowStorage.rename
ArrowStorage.rename = lambda *names: (rename(*names), os.kill(os.getpid(), signal.SIGKILL))
sample(3).save(sys.argv[1])
"""


def test_a_process_killed_between_its_renames_holds_nobody_up_for_long(local, monkeypatch, request):
    with_an_old_result(local)
    command = [sys.executable, "-c", KILLED_BETWEEN_RENAMES, f"{local.url}/out"]
    assert subprocess.run(command, cwd=request.config.rootpath).returncode == -9

    assert not (local.disk / "out/latest").exists()
    assert which(f"{local.url}/out") == OLD
    monkeypatch.setattr(lease, "LEASE_SECONDS", 1)
    assert_a_rerun_tidies_up(local, "out", ["mine"])
