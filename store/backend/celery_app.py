"""Our Celery application. The CELERY_ variables of another one on the machine do not steer it."""

from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from celery import Celery
from celery.loaders.base import BaseLoader

TIMEOUT_SECONDS = 1.0


class _Loader(BaseLoader):  # type: ignore[misc]
    def read_configuration(self, env: str = "") -> None:
        """Not the module that CELERY_CONFIG_MODULE names."""


class _Application(Celery):  # type: ignore[misc]
    """Celery prefers CELERY_BROKER_URL to its settings, but not to a connection's own URL."""

    backend_cls = "disabled"  # whatever CELERY_RESULT_BACKEND says

    def connection_for_read(self, url: str | None = None, **options: Any) -> Any:
        return super().connection_for_read(self.conf["broker_url"], **options)

    def connection_for_write(self, url: str | None = None, **options: Any) -> Any:
        return super().connection_for_write(self.conf["broker_url"], **options)


def celery_app(url: str) -> Any:
    app = _Application("tggan", loader=_Loader, set_as_current=False, fixups=[])
    app.conf.update(
        broker_url=_verified(url),
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_transport_options={
            "global_keyprefix": "tggan:",
            "max_retries": 0,
            "socket_connect_timeout": TIMEOUT_SECONDS,
            "socket_timeout": TIMEOUT_SECONDS,
        },
        task_ignore_result=True,
        task_publish_retry=False,
        worker_enable_remote_control=False,
        worker_prefetch_multiplier=1,
    )
    return app


def _verified(url: str) -> str:
    """With TLS, check the certificate and its host unless the URL says not to. kombu does not."""
    parts = urlsplit(url)
    if parts.scheme != "rediss":
        return url
    query = {"ssl_cert_reqs": "required"} | dict(parse_qsl(parts.query))
    query.setdefault("ssl_check_hostname", str("none" not in query["ssl_cert_reqs"].lower()))
    return parts._replace(query=urlencode(query)).geturl()
