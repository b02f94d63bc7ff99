"""A stand-in for a GPU. Its tensors are really on the CPU, so whole trainings and draws can run.

They say that they are on the meta device, and refuse to be mixed with others as CUDA's do.
"""

from contextlib import contextmanager

import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from tggan.model.engines import devices
from tggan.model.engines.protocol import Chance

CPU, GPU = torch.device("cpu"), torch.device("meta")
READS_VALUES = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}


def _tensors(*nested):
    return [each for each in tree_leaves(nested) if isinstance(each, torch.Tensor)]


def _on_gpu(tensor):
    return getattr(tensor.untyped_storage(), "on_gpu", False)


class _Placement(TorchFunctionMode):
    """Follows where each tensor is. A copy in either direction is a wait."""

    def __init__(self, waits):
        super().__init__()
        self.waits = waits

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs, given = function.__name__, dict(kwargs or {}), _tensors(args, kwargs)
        there = any(map(_on_gpu, given))
        if function == torch.Tensor.device.__get__:
            return GPU if there else CPU
        if name in ("__get__", "__set__", "_has_compatible_shallow_copy_type", "_parse_to"):
            return function(*args, **kwargs)
        target = next((each for each in args if isinstance(each, torch.device)), None)
        target = CPU if name == "cpu" else kwargs.get("device", target)
        if target is not None:
            args = [CPU if isinstance(each, torch.device) else each for each in args]
            made = function(*args, **kwargs | ({"device": CPU} if "device" in kwargs else {}))
            if name in ("to", "cpu", "tensor", "as_tensor") and there != (target == GPU):
                self.waits.append(name)
                made = made.clone()
            made.untyped_storage().on_gpu = target == GPU
            return made
        if name == "numpy":
            assert not there or kwargs.get("force"), "numpy() of a tensor on the GPU"
        mixed = there and not all(_on_gpu(each) or each.dim() == 0 for each in given)
        assert not mixed or name == "copy_", f"{name} mixes devices"
        assert there or "generator" not in kwargs, f"{name} draws on the CPU"
        if mixed or (there and name in ("numpy", "tolist", "new_tensor")):
            self.waits.append(name)
        made = function(*args, **kwargs)
        for each in _tensors(made) if there and name != "copy_" else ():
            each.untyped_storage().on_gpu = True
        return made


class _Reading(TorchDispatchMode):
    """An operation whose Python value or whose shape depends on the data is a wait."""

    def __init__(self, waits):
        super().__init__()
        self.waits = waits

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        with self:  # inference mode leaves operations such as bool() whole, and they have no tags
            made = operation.decompose(*args, **kwargs or {})
        if made is not NotImplemented:
            return made
        reads = READS_VALUES & set(operation.tags)
        if operation.overloadpacket.__name__.startswith(("index", "_index_put")):
            reads = any(each.dtype == torch.bool for each in _tensors(args[1:2]))
        if reads and any(map(_on_gpu, _tensors(args))):
            self.waits.append(str(operation))
        return operation(*args, **kwargs or {})


@contextmanager
def stand_in_gpu():
    """Gives the list of the waits for it so far."""
    waits = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(devices, "best_device", lambda: GPU)
        patch.setattr(Chance.generator, "func", lambda it: torch.Generator().manual_seed(it.seed))
        with _Placement(waits), _Reading(waits):
            yield waits
