"""Find the GPUs that torch can use, and recognise the errors after which one cannot be trusted."""

import os
import shutil
import subprocess
import sys

from tggan.model.engines import devices
from tggan.store.backend import forking
from tggan.store.logs import get_logger

UNUSABLE = 3  # the exit code of a probe
PROBE_SECONDS = 60
ERRORS = ("CUDA error", "CUDA driver error", "cuDNN error", "cusolver error")

log = get_logger(__name__)


def usable() -> list[str]:
    """Each is tried in a process of its own, since the supervising one never loads torch."""
    found, probes = [], {gpu: forking.fork(_probe, gpu, daemon=True) for gpu in _listed()}
    for gpu, probe in probes.items():
        probe.join(PROBE_SECONDS)
        if probe.exitcode in (UNUSABLE, None):
            probe.kill()
            log.warning("torch cannot use this GPU: check its build and the driver", gpu=gpu)
        else:  # also one that is out of memory for the moment
            found.append(gpu)
    return found


def failure(error: Exception) -> str | None:
    """Its cause, if it is CUDA's. Such an error can stick to every later call of the process."""
    if isinstance(error, RuntimeError) and str(error).startswith(ERRORS):
        return str(error).partition("\n")[0]
    return None


def _listed() -> list[str]:
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible is None and shutil.which("nvidia-smi"):
        query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
        found = subprocess.run(query, capture_output=True, text=True)
        return found.stdout.split() if found.returncode == 0 else []
    return [gpu for gpu in (visible or "").split(",") if gpu not in ("", "-1")]


def _probe(gpu: str) -> None:
    os.environ["CUDA_VISIBLE_DEVICES"] = gpu
    sys.exit(0 if devices.best_device().type == "cuda" else UNUSABLE)
