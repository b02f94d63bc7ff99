"""The order of the tests, and which of them share a process when several run side by side."""

import gc
import importlib
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MODEL, SERVICE, WEB = (ROOT / "tests" / name for name in ("model", "service", "web"))


def group_of(item):
    """Tests that share a service stay together, so that it starts and trains only once."""
    if "_shared_city" in item.fixturenames or item.path.is_relative_to(WEB):
        return "city"
    if "database" in item.fixturenames and item.path.is_relative_to(SERVICE):
        return f"service on {item.callspec.params['database']}"
    return item.nodeid.partition("::")[0]


def pytest_collection_modifyitems(items):
    # A service's workers have a low priority, and would crawl beside tests that only compute.
    items.sort(key=lambda item: item.path.is_relative_to(MODEL))
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group_of(item)))


def import_all_source():
    """Hypothesis draws constants from the modules loaded so far, even when it is seeded.

    Its examples would otherwise depend on which tests a process happened to get before.
    """
    for folder in ("cli", "client", "model", "service", "store", "worker"):
        for path in sorted((ROOT / folder).rglob("*.py")):
            name = ".".join(path.relative_to(ROOT).with_suffix("").parts)
            if path.stem != "__main__" and "build" not in path.relative_to(ROOT).parts:
                importlib.import_module(f"tggan.{name.removesuffix('.__init__')}")


def pytest_collection_finish():
    if "PYTEST_XDIST_WORKER" in os.environ:
        import_all_source()
    gc.freeze()  # or each full collection visits every library that any test imports
