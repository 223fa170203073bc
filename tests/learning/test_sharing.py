from concurrent.futures import ThreadPoolExecutor

import problems
import pytest

import ifalcon
from ifalcon.experiments import bundled
from ifalcon.learning.pruning import Pruner


def learned(name, **options):
    tasks = [problems.problem(name, size) for size in range(3, 8)]
    return ifalcon.format_library(ifalcon.learn(tasks, seed=1, **options).library)


class Counting(ThreadPoolExecutor):
    """Counts its jobs, of which it loses every `lossy`th."""

    def __init__(self, lossy=0):
        super().__init__(1)
        self.jobs, self.lossy = 0, lossy

    def submit(self, job):
        self.jobs += 1
        lost = self.lossy and self.jobs % self.lossy == 0
        return super().submit(divmod, 1, 0) if lost else super().submit(job)


@pytest.mark.parametrize("name", bundled.NAMES)
def test_workers_do_the_rehearsals_and_the_library_is_the_same(name, monkeypatch):
    def count(*arguments):
        here.append(arguments)
        return rehearse(*arguments)

    rehearse, here = Pruner._rehearse, []
    monkeypatch.setattr(Pruner, "_rehearse", count)
    alone = learned(name)
    needed = len(here)
    here.clear()

    with ifalcon.Workers(2) as workers:
        assert learned(name, executor=workers) == alone
    assert len(here) < needed / 10


@pytest.mark.parametrize("lossy", [1, 3])
def test_lost_jobs_change_nothing(lossy):
    with Counting(lossy) as executor:
        assert learned("warehouse", executor=executor) == learned("warehouse")


def test_a_second_call_picks_up_from_the_journal(tmp_path):
    def stop(message):
        if message == "pruning":
            raise KeyboardInterrupt

    journal = tmp_path / "journal"
    with Counting() as first, pytest.raises(KeyboardInterrupt):
        learned("warehouse", executor=first, journal=journal, progress=stop)
    with Counting() as second:
        library = learned("warehouse", executor=second, journal=journal)

    assert library == learned("warehouse")
    assert second.jobs < first.jobs / 2
    assert not journal.exists()
