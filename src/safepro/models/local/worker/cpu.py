"""Loads a model in the form that this CPU runs fastest, in little more memory than its bfloat16 weights."""

import ctypes
import math
import mmap
import os
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

import torch

from .channel import Failure
from .download import WeightsSource

FLOAT32_UP_TO_BYTES = 1.7e9  # the total size of the weight files
UNROUNDED_UP_TO_BYTES = 1e9  # a smaller model is fast enough, and suffers more from quantisation
ROTATED_COLUMNS = 128


def has_bfloat16() -> bool:
    if os.environ.get("SAFEPRO_NO_BFLOAT16"):
        return False
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))


def usable_cores() -> int:
    """Count the cores that a container or scheduler lets us use. torch would count all of the host's."""
    cores = min(int(torch.get_num_threads()), len(os.sched_getaffinity(0)))
    try:
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return min(cores, math.ceil(int(quota) / int(period)))
    except (OSError, ValueError):  # no quota
        return cores


def read(loader: Any, source: WeightsSource, folder: Path, **options: Any) -> Any:
    """Call `from_pretrained` without running any code from the model's repository."""
    try:
        return loader.from_pretrained(folder, trust_remote_code=False, **options)
    except (ValueError, ImportError) as error:
        raise Failure(
            f"transformers cannot load {source.repo}: {str(error).strip().splitlines()[0]}\n"
            "Choose another model, or serve this one yourself and give its base_url."
        ) from error


def load_model(loader: Any, source: WeightsSource) -> Any:
    folder = source.weights()
    torch.set_num_threads(usable_cores())
    torch.set_grad_enabled(False)
    size = sum(file.stat().st_size for file in folder.glob("*.safetensors"))
    dtype = torch.float32 if size <= FLOAT32_UP_TO_BYTES and not has_bfloat16() else torch.bfloat16
    rounded = size > UNROUNDED_UP_TO_BYTES and not has_bfloat16()
    note = ", in 8 bits since this CPU has no bfloat16" if rounded else ""
    source.channel.report(f"loading on {torch.get_num_threads()} cores{note}", announce=True)
    model, found = read(loader, source, folder, dtype=dtype, output_loading_info=True)
    if missing := sorted(found["missing_keys"]):  # transformers would fill them with random numbers
        raise Failure(
            f"{source.repo} has no weights for {missing[0]}, so it is not the right kind of model. "
            "Choose another."
        )
    if rounded or has_bfloat16():
        _speed_up_linear_layers(model)
    return model


def _speed_up_linear_layers(model: Any) -> None:
    uses = Counter(weight.data_ptr() for _, weight in model.named_parameters(remove_duplicate=False))
    for name, layer in list(model.named_modules()):
        if type(layer) is not torch.nn.Linear:
            continue
        model.set_submodule(name, PackedLinear(layer) if has_bfloat16() else Int8Linear(layer))
        if uses[layer.weight.data_ptr()] == 1:
            _release(layer.weight)


def _release(unused: Any) -> None:
    """Release a tensor's pages. Weights are views of one mapped file, so dropping a tensor is not enough."""
    start = -(-unused.data_ptr() // mmap.PAGESIZE) * mmap.PAGESIZE
    length = (unused.data_ptr() + unused.nbytes - start) // mmap.PAGESIZE * mmap.PAGESIZE
    if length > 0:
        ctypes.CDLL(None).madvise(ctypes.c_void_p(start), ctypes.c_size_t(length), mmap.MADV_DONTNEED)


class PackedLinear(torch.nn.Module):  # type: ignore[misc]
    """A linear layer that packs its weights for oneDNN once. torch repacks at each call, which is slow."""

    def __init__(self, layer: Any) -> None:
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight, 16)
        self.bias = layer.bias

    def forward(self, inputs: Any) -> Any:
        return torch.ops.mkldnn._linear_pointwise(inputs, self.weight, self.bias, "none", [], "")


class Int8Linear(torch.nn.Module):  # type: ignore[misc]
    """Multiplies in 8 bits, which is several times faster than floats on a CPU with no bfloat16.

    A few huge activations would use up the 8-bit range. So inputs and weights are both rotated by one
    orthogonal matrix, which spreads the outliers and leaves the product unchanged. Each token has its own
    scale, so that a reply does not depend on the others in the batch.
    """

    def __init__(self, layer: Any) -> None:
        super().__init__()
        self.rotation = _hadamard(math.gcd(layer.in_features, ROTATED_COLUMNS))
        weight = self._rotated(layer.weight)
        scales = torch.maximum(weight.amax(dim=1), -weight.amin(dim=1)).clamp(min=1e-12) / 127
        zeros = torch.zeros(len(scales), dtype=torch.long)
        rounded = torch.quantize_per_channel(weight, scales.double(), zeros, 0, torch.qint8)
        self.packed = torch.ops.quantized.linear_prepack(rounded, None)
        self.bias = layer.bias

    def forward(self, inputs: Any) -> Any:
        rows = self._rotated(inputs)
        scales = rows.abs().amax(dim=-1, keepdim=True).clamp(min=1e-12)
        # Inputs are quantised to 7 bits, since AVX2's 16-bit sums can overflow with 8.
        multiply = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32
        outputs = multiply(rows.div_(scales), 1 / 63, 64, self.packed).mul_(scales)
        return (outputs if self.bias is None else outputs + self.bias).to(inputs.dtype)

    def _rotated(self, rows: Any) -> Any:
        return (rows.float().reshape(-1, len(self.rotation)) @ self.rotation).view(rows.shape)


@cache
def _hadamard(size: int) -> Any:
    if size == 1:
        return torch.ones(1, 1)
    return torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / math.sqrt(2), _hadamard(size // 2))
