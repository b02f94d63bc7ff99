import subprocess
import sys

# With all that `tggan serve` loads before it forks.
FORK_TWICE = '''
from tggan.store.backend import forking
from tggan.worker.runtime.pool import SHARED_MODULES
forking.start_as_copy("tggan.service.app", *SHARED_MODULES)
DRAW = """
import os, polars
from opendp.domains import atom_domain
from opendp.measurements import make_gaussian
from opendp.metrics import absolute_distance
os.environ["POLARS_MAX_THREADS"] = "3"
polars.Config.reload_env_vars()
noise = make_gaussian(atom_domain(T="i64"), absolute_distance(T="i64"), 1e12)
print(noise(0), polars.thread_pool_size(), flush=True)
"""
for _ in range(2):
    forking.fork(exec, DRAW, {}).join()
'''


def test_each_fork_draws_its_own_noise_and_starts_its_own_threads():
    # Reading to the end also waits for the server, which must end with its parent.
    said = subprocess.check_output([sys.executable, "-c", FORK_TWICE], text=True)
    noises, threads = zip(*map(str.split, said.splitlines()), strict=True)
    assert len(set(noises)) == 2
    assert threads == ("3", "3")
