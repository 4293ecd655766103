"""The public Python API. What these tests use is promised to keep working."""

import dataclasses
import doctest
from collections import Counter

import pytest
from support import ROOT

import intrinsics

SPARSE = "mma.sp.sync.aligned.m16n8k32.row.col.f32.bf16.bf16.f32"


def test_the_manuals_examples_hold():
    result = doctest.testfile(str(ROOT / "docs/api.md"), module_relative=False)
    assert result.attempted > 5
    assert not result.failed


def test_llvm_22s_share_of_each_family(catalog, warp_level):
    shipped = {
        (form.family, binding.name)
        for form in warp_level
        for binding in form.intrinsics
        if 22 in binding.in_llvm
    }
    assert Counter(family for family, _ in shipped) == {
        "wmma.load": 176,
        "wmma.store": 52,
        "wmma.mma": 186,
        "mma": 144,
        "mma.sp": 138,
        "mma.block_scale": 54,
        "mma.sp.block_scale": 54,
        "ldmatrix": 18,
        "stmatrix": 9,
    }
    heads = Counter(name.split(".")[2] for name in catalog.by_intrinsic)
    assert (heads["tcgen05"], heads["wgmma"]) == (228, 3)


def test_a_form_describes_its_operands(catalog):
    operands = {
        each.name: (each.kind, each.count, each.values) for each in catalog[SPARSE].operands
    }
    assert operands == {
        **dict.fromkeys("dabc", ("fragment", 4, ())),
        "metadata": ("register", 1, ()),
        "selector": ("immediate", 1, (0, 1)),
    }


def test_availability_has_upper_bounds(catalog):
    removed = catalog["wmma.mma.sync.aligned.row.col.m16n16k16.f16.f16.satfinite"]
    assert removed.availability.ranges() == {
        "sm_70": [("6.0", "6.4")],
        "sm_72": [("6.1", "6.4")],
        "sm_75": [("6.3", "6.4")],
    }
    assert removed.id in catalog.filter(target="sm_75", ptx="6.4")
    assert removed.id not in catalog.filter(target="sm_75")
    ranges = catalog[SPARSE].availability.ranges()
    assert (ranges["sm_80"], ranges["sm_101a"]) == ([("7.1", None)], [("8.6", "8.8")])


def test_ranges_keep_holes(catalog):
    holed = catalog[SPARSE].availability - catalog.isa.select_pairs(versions=["8.0"])
    assert holed.ranges()["sm_80"] == [("7.1", "7.8"), ("8.1", None)]


@pytest.mark.parametrize(
    "choice",
    [
        {"target": "SM_89", "ptx": "85"},
        {"target": "sm89", "cuda": "12.6"},
        {"target": "89", "cuda": "12.5.1"},
    ],
)
def test_targets_and_versions_as_people_write_them(catalog, choice):
    assert catalog.filter(**choice).forms == catalog.filter(target="sm_89", ptx="8.5").forms


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"target": "sm_120b"}, "did you mean 'sm_120"),
        ({"target": ""}, "unknown target"),
        ({"target": "sm_61"}, "they start with sm_70"),
        ({"ptx": "12.8"}, "did you mean CUDA 12.8"),
        ({"ptx": "8.9"}, "unknown PTX version"),
        ({"cuda": "8.0"}, "unknown CUDA release"),
        ({"target": "sm_90", "ptx": "7.0"}, "exists in PTX 7.8 to 9.5"),
        ({"target": "sm_101a", "ptx": "9.0"}, "call it sm_110a"),
        ({"ptx": "8.0", "cuda": "12.0"}, "not both"),
        ({"where": "family == mma.spp"}, "did you mean 'mma.sp'"),
        ({"where": "family"}, "expected a boolean"),
    ],
)
def test_bad_queries(catalog, choice, message):
    with pytest.raises(intrinsics.QueryError, match=message):
        catalog.filter(**choice)


@pytest.mark.parametrize(
    ("gpu", "cuda", "target"),
    [("H100", "11.8", "sm_90"), ("H100", "12.0", "sm_90a"), ("Thor", "12.9", "sm_101a")],
)
def test_a_gpu_means_its_best_target_in_the_chosen_version(catalog, gpu, cuda, target):
    assert catalog.select(gpu, None, cuda) == catalog.select(target, None, cuda)


def test_the_catalog_is_immutable(catalog):
    with pytest.raises(dataclasses.FrozenInstanceError):
        catalog[SPARSE].opcode = "x"
    with pytest.raises(TypeError):
        catalog[SPARSE].attributes["k"] = 1
    form = catalog[SPARSE]
    lowering = catalog.lowering(form, "a")
    mappings = [form.layouts, form.layouts["metadata"], form.intrinsics[0].immediates]
    mappings += [lowering.loads, lowering.packed_loads, lowering.loads["row_major"].addresses]
    for mapping in mappings:
        with pytest.raises(TypeError):
            mapping["new"] = 1
    form.availability.ranges().clear()
    assert form.availability.ranges()


def test_a_target_without_versions_takes_none_as_ranges_gives_it(everything):
    availability = everything["v_mfma_f32_16x16x16f16"].availability
    assert ("gfx90a/w64", None) in availability
    assert ("gfx942/w64", None) not in availability


@pytest.mark.parametrize("choice", [{"ptx": 87}, {"cuda": 12.8}, {"target": ["A100"]}])
def test_a_choice_that_is_no_string_is_a_query_error(everything, choice):
    with pytest.raises(intrinsics.QueryError, match="must be a string"):
        everything.filter(**choice)


def test_a_form_without_layouts_says_why(everything):
    form = everything["wmma.mma.sync.aligned.row.col.m16n16k16.f32.f32"]
    with pytest.raises(intrinsics.QueryError, match=r"has no layout: .*unspecified"):
        everything.lowering(form, "a")
