import subprocess
import sys

from benchmarks.harness import servers


def test_a_port_is_given_out_once_even_by_two_processes(monkeypatch):
    first = servers.free_port()
    few = range(first, first + 60)
    monkeypatch.setattr(servers, "PORTS", few)
    ours = [first, *(servers.free_port() for _ in range(20))]
    code = (
        f"from benchmarks.harness import servers; servers.PORTS = {few};"
        "print(*(servers.free_port() for _ in range(20)))"
    )
    theirs = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert len({*ours, *map(int, theirs)}) == 41
