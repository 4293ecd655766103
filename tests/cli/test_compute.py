"""`mmagen compute` and `Form.compute`: their inputs, their errors and their output."""

import json
import tracemalloc

import numpy as np
import pytest
from support import mmagen, written

from intrinsics import QueryError

HALF = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
SPARSE = "mma.sp.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
BYTES = "mma.sync.aligned.m16n8k16.row.col.s32.s8.s8.s32"
FP8 = "mma.sync.aligned.m16n8k16.row.col.f32.e4m3.e4m3.f32"
TENSOR = "tcgen05.mma.cta_group::1.kind::{}.collector::a::discard"
SCALED = "mma.sync.aligned.m16n8k64.row.col.kind::mxf4.block_scale.f32.e2m1.e2m1.f32.ue8m0"


def ones(m=16, n=8, k=16):
    return [np.ones((m, k)), np.ones((k, n)), np.zeros((m, n))]


@pytest.fixture
def compute(tmp_path):
    def run(form, arrays, *flags):
        for name, array in zip("ABC", arrays, strict=True):
            if array is not None:
                np.save(tmp_path / f"{name}.npy", array)
        return mmagen("compute", form, *(tmp_path / f"{name}.npy" for name in "ABC"), *flags)

    return run


def test_it_writes_what_the_api_gives(compute, catalog, tmp_path):
    chance = np.random.default_rng(0)
    a, b = chance.normal(size=(3, 1, 16, 16)), np.asfortranarray(chance.normal(size=(2, 16, 8)))
    arrays = [a.astype(">f2"), b.astype(np.float16), np.zeros((16, 8), np.int8)]
    status, out, err = compute(HALF, arrays, "--target", "H100", "-o", tmp_path / "D.npy")
    assert (status, out) == (0, "")
    assert "sm_90a: each step adds 16 products" in err
    d = np.load(tmp_path / "D.npy")
    assert (d.shape, d.dtype) == ((3, 2, 16, 8), np.float32)
    alone = catalog[HALF].compute(arrays[0][2, 0], arrays[1][1], arrays[2], target="h100")
    assert d[2, 1].tobytes() == alone.tobytes()
    assert compute(HALF, ones(), "--target", "H100").out.startswith("[[16. 16. ")


def test_two_targets_are_compared(compute, tmp_path):
    a, b, c = ones()
    a[0] = [1] + [2.0**-12] * 15
    b[1:] = 2.0**-13  # so each small product is 2 ** -25, which Hopper keeps and Ampere cuts off
    flags = "--target", "A100", "--target", "H100"
    status, out, _ = compute(HALF, [a, b, c], *flags, "-o", tmp_path / "D.npy")
    assert status == 0
    assert out.startswith("A100 and H100 differ in 8 of 128 elements\n")
    assert "3 units in the last place" in out
    assert np.load(tmp_path / "D.npy")[:, 0, 0].tolist() == [1, 1 + 3 * 2.0**-23]
    comparison = json.loads(compute(HALF, [a, b, c], *flags, "--format=json").out)["comparison"]
    assert comparison["greatest"]["at"] == [0, 0]
    assert compute(HALF, ones(), *flags).out == "A100 and H100 give the same 128 elements\n"
    renamed = "v_mfma_f32_16x16x16f16", ones(n=16), "--target", "MI250", "--target", "MI300"
    assert "give the same" in compute(*renamed).out


def changed(index, value):
    arrays = ones()
    arrays[index] = value
    return arrays


@pytest.mark.parametrize(
    ("form", "arrays", "flags", "message"),
    [
        (HALF, changed(0, np.ones((16, 8))), [], "A.npy: A must be 16 x 16, not 16 x 8"),
        (HALF, changed(1, np.ones(16)), [], "B.npy: B must have rows and columns"),
        (HALF, changed(1, np.full((16, 8), 0.1)), [], "B has 0.1 at [0, 0], which f16 cannot hold"),
        (HALF, changed(2, np.full((16, 8), 2**60 + 1)), [], "f32 cannot hold without rounding"),
        (HALF, changed(2, np.ones((16, 8), complex)), [], "must hold real numbers, not complex128"),
        (HALF, changed(2, np.full((16, 8), "1")), [], "must hold real numbers"),
        (HALF, changed(2, np.full((16, 8), None)), [], "C.npy: this is not an array of numbers"),
        (HALF, changed(0, np.zeros((16, 16), "V2")), [], "the file does not name its type"),
        (HALF, [np.ones((2, 16, 16)), np.ones((3, 16, 8)), np.ones((16, 8))], [], "leading axes"),
        (HALF, changed(0, None), [], "A.npy: No such file"),
        (HALF, ones(), ["--set", "a=bf16"], "takes no settings"),
        (BYTES, changed(0, np.full((16, 16), 128)), [], "A has 128 at [0, 0], which s8 cannot"),
        (BYTES, changed(0, np.full((16, 16), np.nan)), ["--round"], "which s8 cannot hold\n"),
        (FP8, changed(0, np.full((16, 16), np.inf)), [], "which e4m3 cannot hold"),
        (SPARSE, ones(), [], "A is not sparse: at most 2 of the 4 elements from [0, 0] on"),
        (SPARSE, changed(0, np.ones((16, 8))), [], "give it with its zeros"),
        ("movmatrix.sync.aligned.m8n8.trans.b16", ones(), [], "is no multiply"),
        ("mma.sync.aligned.m16n8k3.row.col.f32.f16.f16.f32", ones(), [], "not m16n8k3"),
        (SCALED, ones(k=64), [], "needs sm_120f"),
    ],
)
def test_bad_input_is_a_clear_error(compute, tmp_path, form, arrays, flags, message):
    old = written(tmp_path / "D.npy", "earlier")
    status, out, err = compute(form, arrays, "--target", "H100", "-o", old, *flags)
    assert message in err
    assert (status, out) == (2, "")
    assert old.read_text() == "earlier"


@pytest.mark.parametrize(
    "data", [b"", b"1,2\n3,4\n", b"PK\x03\x04" * 9, b"\x93NUMPY\x01\x00\x04\x00{'(("]
)
def test_a_file_that_is_no_array_is_refused(compute, tmp_path, data):
    (tmp_path / "A.npy").write_bytes(data)
    status, _, err = compute(HALF, changed(0, None), "--target", "H100")
    assert status == 2
    assert "A.npy: this is not an array of numbers" in err


def test_it_replaces_only_its_own_output(compute, tmp_path):
    flags = "--target", "H100", "-o", tmp_path / "D.npy"
    np.save(tmp_path / "D.npy", np.arange(3))
    assert "--force" in compute(HALF, ones(), *flags).err
    assert np.load(tmp_path / "D.npy").tolist() == [0, 1, 2]
    assert compute(HALF, ones(), *flags, "--force").status == 0
    assert compute(HALF, ones(), *flags).status == 0
    assert "an input" in compute(HALF, ones(), *flags[:3], tmp_path / "C.npy", "--force").err


@pytest.mark.parametrize(
    ("form", "target"),
    [(HALF, "B300"), (SPARSE, "A100"), ("v_mfma_f32_16x16x16_f16", "MI355X")],
)
def test_an_unknown_rule_is_refused(compute, form, target):
    status, _, err = compute(form, ones(), "--target", target)
    assert status == 2
    assert "is not known" in err


def test_the_target_must_be_given_and_have_the_form(compute, catalog):
    assert "give one --target" in compute(HALF, ones()).err
    with pytest.raises(QueryError, match="sm_75 does not have"):
        catalog[HALF].compute(*ones(), target="T4")


def test_rounding_is_to_nearest_and_done_once(catalog):
    def read(id, value):
        a, b, c = ones()
        a[:] = 0
        a[0, 0] = value
        return catalog[id].compute(a, b, c, target="RTX 5090", round=True)[0, 0]

    assert read(HALF.replace("f16", "bf16"), 1 + 2.0**-8 + 2.0**-40) == 1 + 2.0**-7
    assert read(HALF, 1e6) == np.inf
    assert read(FP8, 1e6) == 448
    assert [read(BYTES, value) for value in (2.5, 300, -300)] == [2, 127, -128]


def test_integers_wrap_or_saturate(catalog):
    a, b, c = ones(m=64, k=32)
    c[:] = 2**31 - 1
    form, types = catalog[TENSOR.format("i8")], {"a": "s8", "b": "u8"}
    assert form.compute(a, b, c, target="B200", settings=types)[0, 0] == -(2**31) + 31
    saturated = form.compute(a, b, c, target="B200", settings={**types, "saturate": True})
    assert saturated[0, 0] == 2**31 - 1


def test_a_descriptor_s_types_are_settings_and_its_sizes_those_of_the_arrays(compute):
    form, flags = TENSOR.format("f16"), ["--target", "B200"]
    assert "so set a to f16 or bf16" in compute(form, ones(m=64), *flags).err
    assert "M must be 64 or 128 here, not 16" in compute(form, ones(), *flags, "--set=a=bf16").err
    assert "cannot saturate" in compute(form, ones(m=64), *flags, "--set=a=bf16,saturate=1").err
    assert compute(form, ones(m=64), *flags, "--set", "a=BF16").out.startswith("[[16. ")


def test_scale_factors(compute, tmp_path):
    np.save(tmp_path / "sa.npy", np.tile([1.0, 4.0], (16, 1)))
    np.save(tmp_path / "sb.npy", np.full((2, 8), 0.5))
    flags = ["--target=sm_120a", "--scale-a", tmp_path / "sa.npy", "--scale-b", tmp_path / "sb.npy"]
    assert compute(SCALED, ones(k=64), *flags).out.startswith("[[80. ")
    assert "needs the scale factors of both" in compute(SCALED, ones(k=64), *flags[:3]).err
    assert "takes no scale factors" in compute(HALF, ones(), *flags).err
    np.save(tmp_path / "sb.npy", np.zeros((2, 8)))
    assert "sb.npy: scale_b has 0.0 at [0, 0]" in compute(SCALED, ones(k=64), *flags).err


def test_a_sparse_a_meets_only_the_rows_of_b_that_it_stores(catalog):
    a, b, c = ones()
    a[:] = 0
    a[0, 2:4], a[1, 0], a[2, 1:3] = 1, 1, [-0.0, 1]
    b[0] = np.inf
    assert catalog[SPARSE].compute(a, b, c, target="H100")[:3, 0].tolist() == [2, np.inf, 1]


def test_a_tf32_value_of_which_nothing_is_left_is_still_stored(catalog):
    a, b, c = ones()
    a[:] = 0
    a[0, 1], b[0] = 2.0**-149, np.inf
    assert catalog[SPARSE.replace("f16", "tf32")].compute(a, b, c, target="H100")[0, 0] == 0


def test_memory_does_not_grow_with_the_stack(catalog):
    a, b, c = ones()
    tracemalloc.start()
    d = catalog[HALF].compute(np.broadcast_to(a, (5000, 16, 16)), b, c, target="H100")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak - d.nbytes < 10_000_000
    assert catalog[HALF].compute(np.ones((0, 16, 16)), b, c, target="H100").shape == (0, 16, 8)
