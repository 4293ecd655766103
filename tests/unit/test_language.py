"""What expressions and templates mean."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from intrinsics.base.errors import Problem, Text
from intrinsics.language.compiler import compile_expression
from intrinsics.language.template import compile_template
from intrinsics.language.values import Base

FORM = "mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32.e4m3.e2m1.f32"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1 + 2 * 3 - -1", 8),
        ("(1 + 2) * k / 8 % 5", 2),
        ("k // 5", 6),
        ("a.bits + b.bits", 12),
        ("a.float and not a.integer", True),
        ("true or false and false", True),
        ("not m == 8", True),
        ("a in fp8 and b not in fp8", True),
        ("kind == f8f6f4 and a in f8f6f4", True),
        ("e4m3 == a", True),
        ("family == mma.sp", False),
        ("bitop == 'and'", False),
        ("1 if rounding else 2 if kind else 3", 2),
        ("a if satfinite", None),
        ("range(8, k + 1, 8)", (8, 16, 24, 32)),
        ("min(m, n, k) + max(m, n)", 24),
        ("tiles + 1", None),
        ("tiles > 0 or tiles <= 0", False),
        ("type.bits == none", True),
        ("k in range(tiles)", False),
    ],
)
def test_expressions(catalog, text, value):
    expression = compile_expression(Text.from_argument(text, "test"), catalog.scope)
    result = expression.evaluate(catalog[FORM].attributes)
    assert (result, type(result)) == (value, type(value))


@pytest.mark.parametrize(
    ("text", "rendered"),
    [
        ("x.{shape}.{k / 2}", "x.m16n8k32.16"),
        ("x[.kind::{kind}][.{rounding}][.{satfinite}]", "x.kind::f8f6f4"),
        ("x[.{below_fp8}]", "x.below_fp8"),
        ("x[.{kind}.{rounding}]", "x"),
        ("x{'::y' if kind}{'::z' if not kind}", "x::y"),
        ("{[d, a]}[.{k - 32}]", "f32.e4m3.0"),
    ],
)
def test_templates(catalog, text, rendered):
    template = compile_template(Text.from_argument(text, "test"), catalog.scope)
    assert template.render(catalog[FORM].attributes) == rendered


WORDS = "a b.bits k tiles kind fp8 f16 none true 0 7 'x' ( ) [ ] , + - / == < in not and or if else"


@given(st.lists(st.sampled_from([*WORDS.split(), "range(", "\n"]), max_size=9))
def test_an_expression_gives_its_checked_kind_or_a_located_error(catalog, words):
    text = " ".join(words)
    try:
        expression = compile_expression(Text.from_argument(text, "test"), catalog.scope)
        value = expression.evaluate(catalog[FORM].attributes)
    except Problem as problem:
        assert str(problem).startswith("test:")
        return
    bases = {bool: Base.BOOLEAN, int: Base.INTEGER, str: Base.WORD, tuple: Base.LIST}
    if value is None:
        assert expression.kind.optional
    else:
        assert expression.kind.base is bases[type(value)]
