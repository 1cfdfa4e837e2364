"""The array interface under PyTorch's autograd, tracers and compiler, and on its streams."""

from __future__ import annotations

from typing import Any

import numpy as np
import pytest

import batcheig
from batcheig._arrays import mesh
from interpreter import run_python
from libraries import SPIN_CYCLES, Library, open_library
from models import GRAPHENE_CELLS, graphene, stacks

torch = pytest.importorskip("torch")
pytestmark = [pytest.mark.once, pytest.mark.filterwarnings("ignore:::torch", "ignore:.*torch.jit")]
assert_close = torch.testing.assert_close


@pytest.fixture(params=["torch-cpu", "torch-cuda"])
def library(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> Library:
    return open_library(request.param, monkeypatch)


@pytest.fixture
def gpu(monkeypatch: pytest.MonkeyPatch) -> Library:
    return open_library("torch-cuda", monkeypatch)


def step(a: Any, b: Any) -> Any:
    w, v = batcheig.eigh(a, b, subset_by_index=(1, 2))
    return ((v * w[..., None, :]) @ v.mH).abs().sum((-2, -1))


def value_and_gradients(function: Any, *arguments: Any) -> list[Any]:
    leaves = [x.detach().requires_grad_() for x in arguments]
    value = function(*leaves)
    return [x.detach().clone() for x in (value, *torch.autograd.grad(value.sum(), leaves))]


def test_gradcheck_in_both_modes_and_to_second_order(library: Library, rng: np.random.Generator) -> None:
    a, b = stacks(rng, (2,), 3)
    leaves = library.put(a).requires_grad_(), library.put(b[0]).requires_grad_()

    def hermitian_step(a: Any, b: Any) -> Any:
        return step(a + a.mH, b + b.mH)

    assert torch.autograd.gradcheck(hermitian_step, leaves, check_forward_ad=True, check_batched_grad=False)
    assert torch.autograd.gradgradcheck(hermitian_step, leaves, check_fwd_over_rev=True, fast_mode=True)


def test_the_operator_passes_opcheck(library: Library, rng: np.random.Generator) -> None:
    a, b = map(library.put, stacks(rng, (3,), 5))
    batcheig.eigh(a)
    torch.library.opcheck(torch.ops.batcheig.solve, (a.mT, b[:1], None, 1, 3, True, True, 1))
    torch.library.opcheck(torch.ops.batcheig.solve, (a, None, None, 0, 5, False, False, 1))


def test_inductor_compiles_a_subset_and_its_gradient(library: Library, rng: np.random.Generator) -> None:
    compiled = torch.compile(step, fullgraph=True)
    a, b = map(library.put, stacks(rng, (3,), 5, np.float64))
    assert_close(value_and_gradients(compiled, a, b), value_and_gradients(step, a, b))
    a[1] = np.nan
    with torch.no_grad():
        found = compiled(a, b)
    assert found.isnan().tolist() == [False, True, False]
    assert_close(found[::2], step(a[::2], b[::2]))


def test_every_function_compiles_without_a_graph_break(library: Library, rng: np.random.Generator) -> None:
    def everything(a: Any, b: Any, h: Any) -> Any:
        d = batcheig.density_matrix(a.mH, b, electrons=2.5, kt=0.1, weights=[0.4, 0.6], sizes=[4, 3])
        w = batcheig.bands(h, GRAPHENE_CELLS, [[0.1, 0.2]])
        return d.density.abs().sum() + d.mu + w[0, 0] + batcheig.eigvalsh(a, b, type=2)[0, 0]

    arguments = [library.put(x) for x in (*stacks(rng, (2,), 4), graphene(0.3, -2.7))]
    compiled = torch.compile(everything, fullgraph=True, backend="aot_eager")
    assert_close(value_and_gradients(compiled, *arguments), value_and_gradients(everything, *arguments))


def test_sizes_may_change_under_compile(library: Library, rng: np.random.Generator) -> None:
    compiled = torch.compile(lambda a, b: step(a, b) + batcheig.eigh(a)[0][:, 0], fullgraph=True, backend="aot_eager")
    for count, n in (2, 4), (3, 5), (4, 6):
        a, b = map(library.put, stacks(rng, (count,), n))
        assert_close(compiled(a, b), step(a, b) + torch.linalg.eigvalsh(a)[:, 0])


def test_numbers_may_change_under_compile(library: Library, rng: np.random.Generator) -> None:
    def density(a: Any, electrons: int, kt: float) -> Any:
        return batcheig.density_matrix(a, electrons=electrons, kt=kt, sizes=[4, electrons]).density

    compiled = torch.compile(density, fullgraph=True, backend="aot_eager")
    a = library.put(stacks(rng, (2,), 4)[0])
    for numbers in (2, 0.1), (3, 0.2), (4, 0.3), (4, 0.0):
        assert_close(compiled(a, *numbers), density(a, *numbers))


def test_compiled_transforms_give_nan_for_a_second_derivative_at_a_tie(library: Library) -> None:
    def loss(a: Any) -> Any:
        return batcheig.eigvalsh(a).log().sum()

    second = torch.func.grad(lambda a: torch.func.grad(loss)(a).sum())
    a = library.put(np.array([2 * np.eye(2), np.diag([1.0, 2])]))
    found = torch.compile(second, fullgraph=True, backend="aot_eager")(a)
    assert found[0].isnan().all()
    assert_close(found[1], -library.put(np.array([[1, 0.5], [0.5, 0.25]])))


@pytest.mark.parametrize("script", ["import batcheig, torch", "import torch, batcheig"])
def test_the_first_call_may_be_a_compiled_one(script: str) -> None:
    call = "torch.compile(lambda a: batcheig.eigvalsh(a), fullgraph=True, backend='eager')(torch.ones(2, 2))"
    run = run_python(f"{script}; assert abs({call}[1] - 2) < 1e-6")
    assert run.returncode == 0, run.stderr


def test_a_trace_records_the_solve_and_refuses_a_derivative(library: Library, rng: np.random.Generator) -> None:
    from torch.fx.experimental.proxy_tensor import make_fx

    a, b = map(library.put, stacks(rng, (2,), 4))
    traced = make_fx(step)(b + b, b)
    assert_close(traced(a, b), step(a, b))
    with pytest.raises(RuntimeError, match="has no derivative"):
        value_and_gradients(traced, a, b)


def test_autocast_and_inference_mode_change_nothing(library: Library, rng: np.random.Generator) -> None:
    a = library.put(stacks(rng, (2,), 4, np.float32)[0])
    expected = batcheig.density_matrix(a, electrons=3, kt=0.1)
    with torch.autocast(a.device.type, torch.bfloat16), torch.inference_mode():
        assert_close(batcheig.density_matrix(a, electrons=3, kt=0.1), expected)
    assert batcheig.eigvalsh(a.bfloat16()).dtype == torch.float32


def test_the_backward_pass_of_bands_keeps_no_vectors(
    library: Library, rng: np.random.Generator, monkeypatch: pytest.MonkeyPatch
) -> None:
    h, k = library.put(graphene(0.3, -2.7)), rng.random((40, 2))

    def loss(h: Any) -> Any:
        return batcheig.bands(h, GRAPHENE_CELLS, k)[:, 0]

    expected = value_and_gradients(loss, h)
    monkeypatch.setattr(mesh, "CHUNK_BYTES", 0)
    assert_close(value_and_gradients(loss, h), expected)
    kept: list[Any] = []
    with torch.autograd.graph.saved_tensors_hooks(lambda x: kept.append(x.shape), lambda x: x):
        loss(h.requires_grad_())
    assert (16, 2, 2) not in kept


def test_devices_do_not_mix() -> None:
    with pytest.raises(ValueError, match="b is on meta, but the first array is on cpu"):
        batcheig.eigh(torch.eye(2), torch.eye(2, device="meta"))


@pytest.mark.parametrize("n", [5, 40])
def test_a_call_follows_the_current_stream_and_does_not_wait(gpu: Library, rng: np.random.Generator, n: int) -> None:
    a, b = map(gpu.put, stacks(rng, (3,), n))
    expected, late = batcheig.eigvalsh(a, b), torch.zeros_like(a)
    torch.cuda.synchronize()
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        for _ in range(2):  # The first round may load kernels and allocate, both of which can wait.
            late.zero_()
            torch.cuda._sleep(SPIN_CYCLES)
            found = batcheig.eigvalsh(late.copy_(a), b, on_error="nan")
        assert not stream.query()
        assert_close(found, expected)


@pytest.mark.parametrize("n", [5, 40, 300])
def test_a_cuda_graph_replays_on_new_data(gpu: Library, rng: np.random.Generator, n: int) -> None:
    a, b = map(gpu.put, stacks(rng, (3,), n))
    sizes = gpu.put(np.array([n, n, 4]))

    def work() -> list[Any]:
        d = batcheig.density_matrix(a, b, electrons=2.5, kt=0.1, sizes=sizes)
        return [d.density, *value_and_gradients(step, a, b)]

    with torch.cuda.stream(stream := torch.cuda.Stream()):
        stream.wait_stream(torch.cuda.default_stream())
        work()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph(), stream=stream):
        results = work()
    for _ in range(2):
        a.copy_(gpu.put(stacks(rng, (3,), n)[0]))
        sizes[0] -= 1
        graph.replay()
        assert_close(results, work())


def test_reduce_overhead_mode_on_new_data_and_another_stream(gpu: Library, rng: np.random.Generator) -> None:
    compiled = torch.compile(lambda a, b: step(a, b), fullgraph=True, mode="reduce-overhead")
    for stream in [torch.cuda.current_stream()] * 3 + [torch.cuda.Stream()] * 2:
        with torch.cuda.stream(stream):
            a, b = map(gpu.put, stacks(rng, (3,), 40, np.float64))
            assert_close(compiled(a, b), step(a, b))
