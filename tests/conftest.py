import os

from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.servers", "tests.city"]

# Tests run side by side, and so do the workers that they start.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
