"""What is particular to each of CuPy, PyTorch and JAX: streams, lazy views, gradients and tracing."""

from __future__ import annotations

import importlib
from types import SimpleNamespace
from typing import Any, Callable

import numpy as np
import pytest

import batcheig
import emulated_cupy
from batcheig._frameworks import CuPy, join_streams
from batcheig._library import lib
from libraries import DIAGONAL, SPIN_CYCLES, Library, open_library, spin_kernel
from problems import assert_eigenpairs, assert_solves, random_stacks


@pytest.fixture
def emulated(monkeypatch: pytest.MonkeyPatch) -> Library:
    return open_library("emulated-cupy", monkeypatch)


@pytest.fixture(params=["torch-cpu", "torch-cuda"])
def torch(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> Library:
    return open_library(request.param, monkeypatch)


@pytest.fixture(params=["jax-cpu", "jax-cuda"])
def jax(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> Library:
    return open_library(request.param, monkeypatch)


def test_the_current_stream_reaches_the_library(emulated: Library, monkeypatch: pytest.MonkeyPatch) -> None:
    named = []
    monkeypatch.setattr(lib, "batcheig_batch_set_stream", lambda _, stream: named.append(stream))
    emulated_cupy.streams[0] = stream = emulated_cupy.Stream(2**40 + 16)
    batcheig.solve_batch(DIAGONAL, emulated.put(DIAGONAL))
    batcheig.factorise(emulated.put(DIAGONAL))
    assert (named, stream.waits) == ([stream.ptr] * 2, 0)


def test_the_host_waits_for_the_streams_of_further_gpus(emulated: Library) -> None:
    emulated_cupy.streams.update({1: emulated_cupy.Stream(16), 2: emulated_cupy.Stream(32)})
    assert join_streams([CuPy(emulated_cupy, ordinal) for ordinal in range(3)]) == 16
    assert [stream.waits for stream in emulated_cupy.streams.values()] == [0, 1]


def test_an_unknown_library_is_read_in_place_and_answered_in_numpy(emulated: Library, rng: np.random.Generator) -> None:
    a, b = random_stacks(rng, 2, 4)
    held = emulated.put(a)
    unknown: Any = SimpleNamespace(__cuda_array_interface__=held.__cuda_array_interface__)
    assert_solves(batcheig.solve_batch(unknown, b), a, b)


@pytest.mark.usefixtures("emulated")
def test_released_workspace_is_allocated_again() -> None:
    def allocations_of_a_call() -> int:
        before = emulated_cupy.requests().allocations
        batcheig.solve_batch(DIAGONAL, backend="cuda")
        return int(emulated_cupy.requests().allocations - before)

    allocations_of_a_call()
    assert allocations_of_a_call() == 0
    batcheig.release_workspace()
    assert allocations_of_a_call() > 0


@pytest.mark.parametrize("submit", [False, True])
@pytest.mark.parametrize("stream_kind", ["null", "ptds", "non-blocking"])
def test_cupy_work_on_the_current_stream_comes_first(
    monkeypatch: pytest.MonkeyPatch, stream_kind: str, submit: bool
) -> None:
    cupy = open_library("cupy", monkeypatch).module
    spin, solver = spin_kernel(cupy), batcheig.Solver(backend="cuda")
    a = cupy.asarray(DIAGONAL)
    cupy.cuda.Device().synchronize()
    with getattr(cupy.cuda.Stream, stream_kind, None) or cupy.cuda.Stream(non_blocking=True):
        for scale in 2, 4, 8:  # The first rounds compile and allocate, which waits for the whole device.
            spin((1,), (1,), (np.int64(SPIN_CYCLES),))
            a *= 2
            result = solver.submit(a).result() if submit else solver.solve_batch(a)
            np.testing.assert_allclose(result.values.get(), [[scale, 2 * scale, 3 * scale]] * 2)


@pytest.mark.parametrize("submit", [False, True])
def test_torch_work_on_the_current_stream_comes_first(monkeypatch: pytest.MonkeyPatch, submit: bool) -> None:
    library = open_library("torch-cuda", monkeypatch)
    torch, solver, a = library.module, batcheig.Solver(backend="cuda"), library.put(DIAGONAL)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for scale in 2, 4, 8:
            torch.cuda._sleep(SPIN_CYCLES)
            a *= 2
            # The allocator hands these out again for the outputs, while the stream has yet to fill them.
            dropped = [torch.full_like(a, -1) for _ in range(2)]
            del dropped
            result = solver.submit(a).result() if submit else solver.solve_batch(a)
            np.testing.assert_allclose(library.get(result.values), [[scale, 2 * scale, 3 * scale]] * 2)
            np.testing.assert_allclose(abs(library.get(result.vectors)), [np.eye(3)] * 2, atol=1e-14)


def test_torch_lazy_views_mean_what_they_show(torch: Library, rng: np.random.Generator) -> None:
    a, b = random_stacks(rng, 2, 5)
    conjugated, adjoint, negated = torch.put(a.conj()).conj(), torch.put(b).mH, torch.put(-a)._neg_view()
    assert (conjugated.is_conj(), adjoint.is_conj(), negated.is_neg()) == (True, True, True)
    for given in conjugated, negated, list(conjugated):
        result = batcheig.solve_batch(given, adjoint)
        assert_eigenpairs(a[1], b[1], torch.get(result.values[1]), torch.get(result.vectors[1]))


def test_torch_gradients_are_never_dropped_silently(torch: Library) -> None:
    a = torch.put(DIAGONAL).requires_grad_()
    with pytest.raises(TypeError, match="a requires grad"):
        batcheig.solve_batch(a)
    for mode in torch.module.no_grad, torch.module.inference_mode:
        with mode():
            np.testing.assert_allclose(torch.get(batcheig.solve_batch(a).values), [[1, 2, 3]] * 2)


def values_of(a: Any) -> Any:
    return batcheig.solve_batch(a).values


@pytest.mark.filterwarnings("ignore")
def test_torch_tangents_are_never_dropped_silently(torch: Library) -> None:
    a, forward = torch.put(DIAGONAL), torch.module.autograd.forward_ad
    with forward.dual_level():
        dual = forward.make_dual(a, a)
        for given in dual, list(dual), [list(dual[0])]:
            with pytest.raises(TypeError, match="a has a forward-mode tangent"):
                values_of(given)
        with pytest.raises(TypeError, match="b has a forward-mode tangent"):
            batcheig.solve_batch(a, dual)
        np.testing.assert_allclose(torch.get(values_of(dual.detach())), [[1, 2, 3]] * 2)


@pytest.mark.filterwarnings("ignore")
def test_torch_never_records_a_call_that_it_cannot_replay(torch: Library) -> None:
    a, make_fx = torch.put(DIAGONAL), importlib.import_module("torch.fx.experimental.proxy_tensor").make_fx
    for function in values_of, lambda x: x[0, 0] * values_of(a):
        if hasattr(torch.module.jit, "trace"):  # PyTorch 2.16 has none.
            with pytest.raises(TypeError, match="a is being traced by PyTorch"):
                torch.module.jit.trace(function, a)
        with pytest.raises(TypeError, match="a is being traced by PyTorch"):
            make_fx(function)(a)
    with pytest.raises(TypeError, match="a is being traced by PyTorch"):
        torch.module.fx.symbolic_trace(values_of)


@pytest.mark.filterwarnings("ignore")
def test_torch_compile_solves_at_every_call(torch: Library) -> None:
    compiled = torch.module.compile(lambda x: values_of(x + x), backend="aot_eager")
    for scale in 1, 2:
        np.testing.assert_allclose(torch.get(compiled(torch.put(scale * DIAGONAL))) / scale, [[2, 4, 6]] * 2)


@pytest.mark.filterwarnings("ignore")
def test_torch_wrappers_are_named(torch: Library) -> None:
    a, func = torch.put(DIAGONAL), torch.module.func
    refused: list[tuple[Callable[[], Any], str]] = [
        (lambda: func.vmap(values_of)(a[None]), "a is wrapped by torch.func"),
        (lambda: func.jvp(values_of, (a,), (a,)), "a is wrapped by torch.func"),
        (lambda: func.functionalize(values_of)(a), "a is wrapped by torch.func"),
        (lambda: func.functionalize(lambda _: values_of(a))(a), "the result is wrapped by torch.func"),
        (lambda: values_of(torch.module.masked.masked_tensor(a, a != 0)), "a is a MaskedTensor"),
        (lambda: values_of(torch.module.nested.nested_tensor(list(a))), "a is a nested tensor"),
    ]
    for call, message in refused:
        with pytest.raises(TypeError, match=message):
            call()


def test_torch_expanded_and_narrow_types_are_converted(torch: Library) -> None:
    result = batcheig.solve_batch(
        torch.put(DIAGONAL).bfloat16(), torch.put(np.eye(3, dtype=np.float16)).expand(2, 3, 3)
    )
    assert result.values.dtype == torch.module.float32
    np.testing.assert_allclose(torch.get(result.values), [[1, 2, 3]] * 2, rtol=1e-6)


def test_torch_tensors_without_dense_memory_are_refused(torch: Library) -> None:
    with pytest.raises(TypeError, match="problem 0: a is sparse"):
        batcheig.solve_batch([torch.put(np.eye(3)).to_sparse()])
    with pytest.raises(TypeError, match="a is on the device meta"):
        batcheig.solve_batch(torch.put(DIAGONAL).to("meta"))


def test_jax_work_in_flight_comes_first(jax: Library) -> None:
    @jax.module.jit  # type: ignore[untyped-decorator]
    def slowly_doubled(x: Any, one: Any) -> Any:
        return 2 * x * jax.module.lax.fori_loop(0, 200, lambda _, y: y @ one, one)[0, 0]

    a, one = jax.put(DIAGONAL), jax.put(np.eye(1024 if jax.backend == "cuda" else 64))
    results = [batcheig.solve_batch(a := slowly_doubled(a, one)) for _ in range(3)]
    for scale, result in zip((2, 4, 8), results):
        np.testing.assert_allclose(result.values, [[scale, 2 * scale, 3 * scale]] * 2)


def test_jax_arrays_stay_on_their_device(jax: Library) -> None:
    a = jax.put(DIAGONAL.astype(jax.module.numpy.bfloat16))
    with jax.module.transfer_guard_device_to_host("disallow_explicit"):
        result = batcheig.solve_batch(a)
    np.testing.assert_allclose(result.values, [[1, 2, 3]] * 2, rtol=1e-6)


def test_jax_traces_only_constants(jax: Library) -> None:
    a = jax.put(DIAGONAL)
    with pytest.raises(TypeError, match="a is being traced by JAX"):
        jax.module.jit(lambda x: batcheig.solve_batch(x).values)(a)
    np.testing.assert_allclose(jax.module.jit(lambda x: x * batcheig.solve_batch(a).values)(2), [[2, 4, 6]] * 2)


def test_jax_never_narrows_a_result(jax: Library) -> None:
    a = jax.put(DIAGONAL.astype(np.float32))
    jax.module.config.update("jax_enable_x64", False)
    assert batcheig.solve_batch(a).values.dtype == np.float32
    with pytest.raises(TypeError, match="solved in float64, which JAX holds only if jax_enable_x64"):
        batcheig.solve_batch(a, np.eye(3))
