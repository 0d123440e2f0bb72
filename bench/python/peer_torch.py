"""PyTorch: torch.compile (Inductor) and eager, each labelled as what it is."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch._inductor.cpu_vec_isa import pick_vec_isa

import common as c
from common import Inputs, Kernel, Variant

Triple = tuple[Tensor, Tensor, Tensor]
ESCAPE_UNROLL = 15
assert c.ESCAPE_LIMIT % ESCAPE_UNROLL == 0


def inductor(function: Kernel) -> Kernel:
    return torch.compile(function, fullgraph=True, dynamic=False)


def sumsq_blocks(x: Tensor) -> Tensor:
    """One BLAS dot over the whole array is too inaccurate in float32."""
    return torch.stack([block @ block for block in x.chunk(64)]).sum()


def histogram(keys: Tensor, bins: int) -> Tensor:
    return torch.bincount(keys, minlength=bins).int()


def mss(x: Tensor) -> Tensor:
    sums = x.cumsum(0, dtype=torch.int32)
    return (sums - sums.cummin(0).values.clamp(max=0)).max()


def linrec(a: Tensor, b: Tensor) -> Tensor:
    """A work-efficient scan by halving; the length is a power of two."""
    if len(a) == 1:
        return b
    (a_even, a_odd), (b_even, b_odd) = a.view(-1, 2).unbind(1), b.view(-1, 2).unbind(1)
    odd = linrec(a_odd * a_even, torch.addcmul(b_odd, a_odd, b_even))
    even = torch.addcmul(b_even, a_even, F.pad(odd[:-1], (1, 0)))
    return torch.stack([even, odd], 1).flatten()


def black_scholes(z: Tensor) -> Tensor:
    return c.DISCOUNT * (c.SPOT * torch.exp(c.DRIFT + c.DIFFUSION * z) - c.STRIKE).relu().mean()


def normalise(x: Tensor) -> Tensor:
    low, high = x.amin(1, keepdim=True), x.amax(1, keepdim=True)
    return (x - low) / (high - low)


def convolve(x: Tensor, w: Tensor) -> Tensor:
    return F.conv1d(x.view(1, 1, -1), w.flip(0).view(1, 1, -1), padding="same").view(-1)


def convolve_shifts(x: Tensor, w: Tensor) -> Tensor:
    padded = F.pad(x, (c.TAPS // 2, c.TAPS // 2))
    terms = [w[-1 - j] * padded[j : j + len(x)] for j in range(c.TAPS)]
    return sum(terms[1:], terms[0])


def dft(re: Tensor, im: Tensor) -> tuple[Tensor, Tensor]:
    n = len(re)
    index = torch.arange(n, dtype=torch.int32)
    angle = (index[:, None] * index & (n - 1)) * (-2 * math.pi / n)
    cos, sin = angle.cos(), angle.sin()
    return (cos * re - sin * im).sum(1), (sin * re + cos * im).sum(1)


def nbody(position: Tensor, mass: Tensor) -> Tensor:
    dx, dy, dz = (p - p[:, None] for p in position)
    weight = mass * torch.rsqrt(dx * dx + dy * dy + dz * dz + c.SOFTENING) ** 3
    return torch.stack([(weight * d).sum(1) for d in (dx, dy, dz)])


def escape_steps(cx: Tensor, cy: Tensor, x: Tensor, y: Tensor, count: Tensor) -> Triple:
    """An escaped orbit runs off to infinity or NaN, so it is never counted again."""
    for _ in range(ESCAPE_UNROLL):
        x, y, count = x * x - y * y + cx, 2 * x * y + cy, count + (x * x + y * y <= 4)
    return x, y, count


def mandelbrot(steps: Kernel, xs: Tensor, ys: Tensor) -> Tensor:
    x, y = torch.zeros(len(ys), len(xs)), torch.zeros(len(ys), len(xs))
    count = torch.zeros_like(x, dtype=torch.int32)
    for _ in range(c.ESCAPE_LIMIT // ESCAPE_UNROLL):
        x, y, count = steps(xs, ys[:, None], x, y, count)
    return count


def stencil_step(u: Tensor) -> Tensor:
    up, down = torch.cat([u[:1], u[:-1]]), torch.cat([u[1:], u[-1:]])
    left, right = torch.cat([u[:, :1], u[:, :-1]], 1), torch.cat([u[:, 1:], u[:, -1:]], 1)
    return 0.2 * (u + up + down + left + right)


def stencil_step_padded(u: Tensor) -> Tensor:
    p = F.pad(u[None], (1, 1, 1, 1), "replicate")[0]
    return 0.2 * (u + p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:])


def stencil(step: Kernel, u: Tensor) -> Tensor:
    for _ in range(c.STENCIL_STEPS):
        u = step(u)
    return u


def spmv(offsets: Tensor, columns: Tensor, values: Tensor, x: Tensor) -> Tensor:
    return torch.sparse_csr_tensor(offsets, columns, values, (len(x), len(x))) @ x  # No copy.


def kmeans(points: Tensor, centres: Tensor) -> Tensor:
    nearest = (points @ centres.T - centres.square().sum(1) / 2).argmax(1)
    sums = torch.zeros_like(centres).index_add(0, nearest, points)
    sizes = torch.zeros(len(centres)).index_add(0, nearest, torch.ones(len(points)))
    return sums / sizes.clamp(min=1)[:, None]


def gmm(alpha: Tensor, mu: Tensor, q: Tensor, lower: Tensor, x: Tensor) -> Tensor:
    (n, d), k = x.shape, len(alpha)
    columns, rows = torch.triu_indices(d, d, 1)
    factor = torch.diag_embed(q.exp())
    factor[:, rows, columns] = lower
    whitened = (x - mu[:, None]) @ factor.mT
    beta = (alpha + q.sum(1))[:, None] - whitened.square().sum(2) / 2
    likelihood = beta.logsumexp(0).sum() - n * alpha.logsumexp(0)
    prior = c.WISHART_M * q.sum() - c.WISHART_GAMMA**2 / 2 * factor.square().sum()
    return likelihood + prior + c.gmm_constant(n, d, k)


def mlp(w1: Tensor, b1: Tensor, w2: Tensor, b2: Tensor, x: Tensor, labels: Tensor) -> Tensor:
    return F.cross_entropy(torch.addmm(b2, torch.addmm(b1, x, w1).relu(), w2), labels.long())


def nbody_energy(position: Tensor, mass: Tensor) -> Tensor:
    dx, dy, dz = (p - p[:, None] for p in position)
    inverse = torch.rsqrt(dx * dx + dy * dy + dz * dz + c.SOFTENING)
    all_pairs = (mass * mass[:, None] * inverse).sum()
    return (mass.square().sum() / math.sqrt(c.SOFTENING) - all_pairs) / 2


@dataclass(frozen=True)
class Form:
    """A function and the modes worth timing; eager is also the fallback."""

    function: Kernel
    label: str = ""
    compiled: bool = True
    eager: bool = True
    loop: Kernel | None = None  # A Python loop that calls `function` repeatedly.


# Eager only for single ATen calls, sparse tensors, data-dependent shapes and the
# deeply recursive linrec.
KERNELS: dict[str, list[Form]] = {
    "sumsq": [Form(lambda x: (x * x).sum(), eager=False), Form(sumsq_blocks, "dot", False)],
    "prefix": [Form(lambda x: x.cumsum(0, dtype=torch.int32), compiled=False)],
    "filter_map": [Form(lambda x: x[x > 0].mul_(2).add_(1), compiled=False)],
    "histogram": [Form(histogram, compiled=False)],
    "transpose": [Form(lambda x: x.T.contiguous())],
    "permute": [Form(lambda x: x.permute(c.AXES).contiguous())],
    "sort": [Form(lambda x: x.sort().values, compiled=False)],
    "mss": [Form(mss)],
    "linrec": [Form(linrec, compiled=False)],
    "black_scholes": [Form(black_scholes)],
    "normalise": [Form(normalise)],
    "softmax": [Form(lambda x: x.softmax(1))],
    "convolve": [Form(convolve_shifts, "shifts", eager=False), Form(convolve, "conv1d", False)],
    "dft": [Form(dft)],
    "matmul": [Form(torch.matmul, compiled=False)],
    "nbody": [Form(nbody, eager=False)],
    "mandelbrot": [Form(escape_steps, eager=False, loop=mandelbrot)],
    "stencil": [
        Form(stencil_step, "cat", eager=False, loop=stencil),
        Form(stencil_step_padded, "pad", loop=stencil),
    ],
    "spmv": [Form(spmv, compiled=False)],
    "kmeans": [Form(kmeans)],
    "lse": [Form(lambda x: x.logsumexp(0))],
    "gmm": [Form(gmm)],
    "mlp": [Form(mlp)],
    "nbody_energy": [Form(nbody_energy, eager=False)],
    "linrec_grad": [Form(lambda a, b: linrec(a, b).square().sum(), compiled=False)],
}


def waited_for(call: Kernel) -> Any:
    result = call()
    torch.cuda.synchronize()
    return result


def on_host(result: Tensor | tuple[Tensor, ...]) -> Tensor | tuple[Tensor, ...]:
    return tuple(x.cpu() for x in result) if isinstance(result, tuple) else result.cpu()


def modes(form: Form, traced: Kernel, eager: Kernel, inputs: Inputs) -> Iterator[Variant]:
    arguments = [x if isinstance(x, int) else torch.tensor(x) for x in inputs]
    compiled_ran = False

    def bind(function: Kernel) -> Kernel:
        call = partial(partial(form.loop, function) if form.loop else function, *arguments)
        return partial(waited_for, call) if c.ON_GPU else call

    def note_success(result: Any) -> Any:
        nonlocal compiled_ran
        compiled_ran = True
        return on_host(result)

    if form.compiled:
        torch.compiler.reset()
        yield Variant(f"inductor {form.label}".strip(), bind(inductor(traced)), note_success)
    if form.eager or not compiled_ran:
        yield Variant(f"eager {form.label}".strip(), bind(eager), on_host)


def variants(kernel: str, inputs: Inputs) -> Iterator[Variant]:
    for form in KERNELS[kernel]:
        yield from modes(form, form.function, form.function, inputs)


def autograd(function: Kernel, count: int, *arguments: Tensor) -> tuple[Tensor, ...]:
    parameters = [x.detach().requires_grad_() for x in arguments[:count]]
    return torch.autograd.grad(function(*parameters, *arguments[count:]), parameters)


def gradient_variants(kernel: str, inputs: Inputs) -> Iterator[Variant]:
    count = c.PARAMETERS[kernel]
    for form in KERNELS[kernel]:
        traced = torch.func.grad(form.function, tuple(range(count)))
        yield from modes(form, traced, partial(autograd, form.function, count), inputs)


if c.ON_GPU:
    torch.set_default_device("cuda")
    torch.backends.cudnn.allow_tf32 = False
elif not pick_vec_isa():
    warnings.warn(
        "Inductor found no usable SIMD instruction set; its rows understate it", stacklevel=1
    )
warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
warnings.filterwarnings("ignore", category=FutureWarning, module="torch")
# Pay Inductor's one-off start-up now, so that the first workload is not billed for it.
torch.compile(lambda x: x.exp().sum(), dynamic=False)(torch.ones(2**16))
