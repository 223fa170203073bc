import errno
import os
import subprocess
import sys
from dataclasses import replace

import pytest

from ifalcon.errors import InputError
from ifalcon.model.logic import Literal
from ifalcon.plans.library import Library
from ifalcon.plans.plan import Do, GoalOrder, Plan
from ifalcon.plans.store import read_library, update_library, write_library


def plan(name, action=None, **more):
    return Plan(name, body=(Do((action or name,)),), **more)


def summary(path):
    return {plan.name: plan.body[0].atom[0] for plan in read_library(path)}


@pytest.fixture
def path(tmp_path):
    write_library(Library("d", [plan("a", comment="mine"), plan("b")]), tmp_path / "my.plans")
    return tmp_path / "my.plans"


def test_updating_a_missing_file_creates_it(tmp_path):
    library = Library("d", [plan("a")])
    update_library(tmp_path / "new.plans", library.copy(), library)

    assert summary(tmp_path / "new.plans") == {"a": "a"}


def test_two_writers_keep_each_others_plans_orders_and_counts(path):
    before = read_library(path)
    orders = [GoalOrder(Literal((name,)), Literal(("last",))) for name in ("left", "right")]
    for order in orders:
        ours = before.copy()
        ours.insert(plan("new", order.first.atom[0]))
        ours.insert(plan("same"))
        ours.orders.append(order)
        ours.reinforce(next(iter(ours.weights)), success=True)
        merged = update_library(path, before, ours)

    assert summary(path) == {"a": "a", "b": "b", "new": "left", "same": "same", "new-2": "right"}
    assert list(merged) == list(read_library(path))
    assert (next(iter(merged)).record.successes, merged.orders) == (2, orders)


def test_a_plan_that_was_renamed_in_the_file_is_still_ours_to_remove(path):
    ours = Library("d", [plan("a", "other")])
    update_library(path, None, ours)
    assert summary(path) == {"a": "a", "b": "b", "a-2": "other"}

    update_library(path, ours, Library("d"))
    assert summary(path) == {"a": "a", "b": "b"}


def test_edits_made_by_hand_meanwhile_survive(path):
    before = read_library(path)
    path.write_text("(:library :version 1 :domain d)\n; edited\n(:plan b :body ((better)))")

    update_library(path, before, Library("d", [next(iter(before)), plan("c")]))

    assert list(read_library(path)) == [plan("b", "better", comment="edited"), plan("c")]


def test_the_comment_of_a_removed_plan_is_kept(path):
    update_library(path, read_library(path), Library("d", [plan("b")]))

    assert (summary(path), read_library(path).comment) == ({"b": "b"}, "mine")


def test_a_plan_that_we_edit_keeps_its_name(path):
    before = read_library(path)
    first, second = before
    update_library(path, before, Library("d", [replace(first, body=second.body * 2), second]))

    assert (summary(path), read_library(path).comment) == ({"a": "b", "b": "b"}, "")


def test_a_file_is_left_alone_if_nothing_changed(path):
    path.write_text(text := "(:LIBRARY :version 1 :domain d)  (:plan a :body ((a)))")
    update_library(path, read_library(path), read_library(path))

    assert path.read_text() == text


@pytest.mark.parametrize("text", ["(:library :version 1 :domain other)", "(:plan half"])
def test_a_file_that_cannot_be_merged_is_not_overwritten(path, text):
    path.write_text(text)
    with pytest.raises(InputError):
        update_library(path, None, Library("d", [plan("c")]))

    assert path.read_text() == text


def test_what_could_not_be_read_again_is_not_saved(path):
    with pytest.raises(InputError, match="could not be read again"):
        write_library(Library("d", [plan("two words")]), path)

    assert summary(path) == {"a": "a", "b": "b"}


def test_a_missing_folder_is_reported(tmp_path):
    with pytest.raises(InputError, match="cannot write"):
        write_library(Library("d"), tmp_path / "typo" / "my.plans")


def test_a_full_disk_loses_nothing(path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        update_library(path, None, Library("d", [plan("c")]))

    assert summary(path) == {"a": "a", "b": "b"}


WRITER = """
import os, sys
from ifalcon.plans.store import update_library
from ifalcon.plans.text import parse_library
path, name = sys.argv[1:]
if name == "doomed":
    os.fsync = lambda _: os._exit(9)
for number in range(25):
    text = f"(:library :version 1 :domain d) (:plan new :body (({name}-{number})))"
    update_library(path, None, parse_library(text))
"""


def test_writers_that_race_or_die_in_mid_save_lose_nothing(path):
    names = ["doomed", "x", "y", "z"]
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, path, name]) for name in names]

    assert [writer.wait() for writer in writers] == [9, 0, 0, 0]
    added = {f"{name}-{number}" for name in "xyz" for number in range(25)}
    assert set(summary(path).values()) == {"a", "b", *added}
