"""A real Dask cluster of two worker processes, on the loopback interface alone.

Dask finds its own address by opening a socket towards a host, by default a public one. It does so
for in-process and wildcard addresses, so everything here is TCP on 127.0.0.1, and in every process
the function that opens that socket is replaced by one that refuses any other host.
"""

import os
from functools import partial
from pathlib import Path

import batches
import pytest
from batches import contents, run

from ifalcon.jobs.dispatch import Dispatcher, Lost

distributed = pytest.importorskip("distributed")
dask = pytest.importorskip("dask")

LOOPBACK = "127.0.0.1"
SETTINGS = {
    "distributed.scheduler.allowed-failures": 0,
    "distributed.deploy.lost-worker-timeout": "1h",  # A busy machine restarts a worker slowly.
}
GUARD = """
import distributed.utils

def loopback_only(host, port, family):
    with open({log!r}, "a") as log:
        print(host, file=log)
    assert host == "127.0.0.1", f"address discovery by way of {{host}}"
    return host

distributed.utils._get_ip = loopback_only
"""


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    home = tmp_path_factory.mktemp("cluster")
    (home / "hosts").touch()
    guard = GUARD.format(log=str(home / "hosts"))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(home)  # The workers stay here, where none of the tests' files is.
        patch.setattr("distributed.utils._get_ip", None)  # So that it is put back afterwards.
        exec(guard, {})
        with (
            dask.config.set(SETTINGS),
            distributed.LocalCluster(
                n_workers=2,
                threads_per_worker=1,
                processes=True,
                host=LOOPBACK,
                protocol="tcp",
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": f"{LOOPBACK}:0"},  # Its health page.
                local_directory=home,
                preload=[guard],
            ) as cluster,
            distributed.Client(cluster, set_as_default=False) as client,
        ):
            yield client
    assert set((home / "hosts").read_text().split()) <= {LOOPBACK}


@pytest.fixture(autouse=True)
def folder(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    batches.prepare()


def jobs_done(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_the_cluster_listens_on_loopback_alone(client):
    scheduler = client.cluster.scheduler
    pages = client.run(lambda dask_worker: dask_worker.http_server.address)

    assert len(pages) == 2
    assert all(each.startswith(f"tcp://{LOOPBACK}:") for each in (scheduler.address, *pages))
    assert {scheduler.http_server.address, *pages.values()} == {LOOPBACK}


def test_address_discovery_is_guarded_in_every_process(client):
    def finder():
        return distributed.utils._get_ip.__name__

    assert [finder(), *client.run(finder).values()] == ["loopback_only"] * 3


def test_a_batch_on_a_cluster_needs_no_shared_disk_and_gives_the_same_files(client):
    before = jobs_done(client)

    result = run("batch", f"--library known --output far --scheduler {client.scheduler.address}")

    batches.solve("here")
    assert (result.exit_code, contents("far")) == (0, contents("here"))
    assert jobs_done(client) - before == len(batches.FILES)
    assert not any(client.run(os.path.exists, "domain.pddl").values())


def test_learning_on_a_cluster_gives_the_same_library(client):
    before = jobs_done(client)

    run("learn", f"--library far --scheduler {client.scheduler.address}")
    run("learn", "--library here")

    assert Path("far").read_text() == Path("here").read_text()
    assert jobs_done(client) > before


def test_a_job_that_kills_its_workers_loses_only_itself(client):
    jobs = [partial(os._exit, 9) if n == 1 else partial(pow, n, 2) for n in range(8)]

    with Dispatcher(client.get_executor(pure=False)) as dispatcher:
        found = dict(dispatcher.run(enumerate(jobs)))

    assert isinstance(found.pop(1), Lost)
    assert found == {n: n * n for n in range(8) if n != 1}
