import os
import subprocess
from contextlib import closing

import pytest

from benchmarks.harness.servers import Redis, free_port, program
from tests.stores import add_model, add_trips, opened
from tggan.store.backend.broker import Broker
from tggan.store.errors import UnavailableError


class SecureRedis(Redis):
    """Also speaks TLS, with a certificate for 127.0.0.1 that it has signed itself."""

    def prepare(self):
        self.secure_port = free_port()
        request = "req -x509 -newkey ed25519 -nodes -keyout key -out certificate -subj /CN=redis"
        command = [program("openssl"), *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True)

    def command(self):
        files = "--tls-cert-file certificate --tls-key-file key --tls-auth-clients no"
        return [*super().command(), "--tls-port", str(self.secure_port), *files.split()]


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


def test_tls_needs_a_trusted_certificate_for_that_host_unless_the_url_waives_it():
    with SecureRedis() as redis:

        def reach(host, query=""):
            with closing(Broker(f"rediss://{host}:{redis.secure_port}/0{query}")) as broker:
                broker.ping()
                broker.wake("train")

        trusting = f"?ssl_ca_certs={redis.folder / 'certificate'}"
        for host, query in (("127.0.0.1", ""), ("localhost", trusting)):
            with pytest.raises(UnavailableError, match="certificate"):
                reach(host, query)
        reach("127.0.0.1", trusting)
        reach("localhost", "?ssl_cert_reqs=none")
        assert redis.waiting("train") == 2


def test_the_variables_of_another_celery_application_change_nothing(redis, monkeypatch):
    for name in ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL"):
        monkeypatch.setenv(f"CELERY_{name}", "memory://")
    for name in ("RESULT_BACKEND", "CONFIG_MODULE", "LOADER"):
        monkeypatch.setenv(f"CELERY_{name}", "not_installed")
    before = redis.waiting("train")
    with closing(Broker(redis.url)) as broker:
        broker.wake("train")
        assert broker.app.connection_for_read().port == redis.port
    assert redis.waiting("train") == before + 1
