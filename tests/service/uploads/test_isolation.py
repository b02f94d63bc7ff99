import os
import signal
import tempfile
from functools import partial

import anyio
import pytest

from tggan.service.http.problems import Problem
from tggan.service.uploads.isolation import run_in_subprocess


def test_a_reader_that_is_killed_for_memory_becomes_a_refusal(tmp_path):
    with pytest.raises(Problem, match="memory") as raised:
        anyio.run(run_in_subprocess, partial(signal.raise_signal, signal.SIGKILL), tmp_path)
    assert raised.value.status_code == 413


def test_a_reader_that_is_denied_memory_becomes_a_refusal(tmp_path):
    with pytest.raises(Problem, match="memory"):
        anyio.run(run_in_subprocess, partial(bytes, 2**60), tmp_path)


def test_a_panic_or_a_crash_is_not_blamed_on_memory(tmp_path):
    panic = partial(exec, "import polars; raise polars.exceptions.PanicException('card-4711')")
    with pytest.raises(RuntimeError, match="has logged why"):
        anyio.run(run_in_subprocess, panic, tmp_path)
    with pytest.raises(Problem, match="crashed, with the signal") as raised:
        anyio.run(run_in_subprocess, partial(signal.raise_signal, signal.SIGUSR1), tmp_path)
    assert (raised.value.status_code, "memory" in raised.value.detail) == (500, False)


def test_a_reader_is_another_process_whose_temporary_files_go_with_the_upload(tmp_path):
    assert anyio.run(run_in_subprocess, os.getpid, tmp_path) != os.getpid()
    assert anyio.run(run_in_subprocess, tempfile.gettempdir, tmp_path) == str(tmp_path)


def test_an_unforeseen_error_does_not_carry_a_value_out(tmp_path):
    with pytest.raises(RuntimeError) as raised:
        anyio.run(run_in_subprocess, partial(int, "card-4711"), tmp_path)
    assert "4711" not in str(raised.value)


def test_an_answer_larger_than_a_pipe_arrives_whole_under_the_servers_loop(tmp_path):
    large = partial(bytes, 20_000_000)
    answer = anyio.run(run_in_subprocess, large, tmp_path, backend_options={"use_uvloop": True})
    assert len(answer) == 20_000_000
