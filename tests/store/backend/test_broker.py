import os

import pytest

from tests.stores import add_model, add_trips, opened


def test_new_work_rings_the_pipe_of_its_queue_alone(tmp_path):
    with opened(tmp_path) as store:
        train, generate = store.broker.pipe("train"), store.broker.pipe("generate")
        add_model(store, add_trips(store))
        assert len(os.read(train, 10)) == 1
        with pytest.raises(BlockingIOError):
            os.read(generate, 10)


def test_a_pipe_that_nobody_reads_never_holds_up_a_call(tmp_path):
    with opened(tmp_path) as store:
        pipe = store.broker.pipe("generate")
        for _ in range(3):
            store.broker.wake("generate", times=1 << 20)
        assert os.read(pipe, 1)
