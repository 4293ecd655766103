"""What families and operands declare themselves to be, and what is assumed if they do not."""

import pytest
from support import TOY_FAMILY, planted, written

import intrinsics
from intrinsics.model.roles import FamilyRole, Meaning, OperandRole

UNDECLARED = """\
family: fetch
isa: ptx
axes: {layout: [row, col]}
operands:
  - {name: tile, fragment: {rows: 8, cols: 8, type: b16}, result: true}
  - {name: from, address: "'shared'"}
opcode: "fetch.{layout}"
---
family: times
isa: ptx
operands:
  - {name: d, fragment: &tile {rows: 8, cols: 8, type: f16}, updated: true}
  - {name: a, fragment: *tile}
  - {name: b, fragment: *tile}
  - {name: scale_a, immediate: "[1, -1]"}
opcode: times.sync
---
family: movmatrix
remove: {operands: a, layouts: a}
"""


def test_every_shipped_family_declares_its_role(everything):
    assert all(section.record.role for section in everything.sections)
    others = [name for name, each in everything.families.items() if each.role is FamilyRole.OTHER]
    assert others == ["spcompress", "spdecompress"]


def test_an_overlay_that_declares_nothing_is_read_by_its_names(tmp_path):
    catalog = intrinsics.load(written(tmp_path / "old.yaml", UNDECLARED))
    fetch, times = catalog["fetch.col"], catalog["times.sync"]
    assert fetch.role is FamilyRole.LOAD
    assert fetch.find_operand(OperandRole.DATA).name == "tile"
    assert fetch.find_value(Meaning.ORDER) == "col"
    assert times.role is FamilyRole.MULTIPLY
    assert times.operand("scale_a").role is OperandRole.SIGN_A
    assert catalog.families["movmatrix"].role is FamilyRole.OTHER


def test_false_declarations_are_errors_at_their_lines(tmp_path):
    text = planted(TOY_FAMILY, "{name: d,", "{name: d, role: d,")
    text = planted(text, "{name: x,", "{name: x, role: d,")
    text += "role: multiply\nmeanings: {order: fast, scale_type: b}\n"
    with pytest.raises(intrinsics.DefinitionError) as caught:
        intrinsics.load(written(tmp_path / "toy.yaml", text))
    assert [(each.at.line, each.message.partition(";")[0]) for each in caught.value.problems] == [
        (17, "the operand 'd' already has the role 'd'"),
        (22, "a multiply needs an operand with the role 'a' and 'b'"),
        (23, "to mean 'order', 'fast' must hold a word"),
        (23, "unknown name 'b'"),
    ]


def test_an_input_cannot_have_the_role_of_a_result(tmp_path):
    text = planted(TOY_FAMILY, "{name: x,", "{name: x, role: d,")
    with pytest.raises(intrinsics.DefinitionError, match="the role 'd' is for what is written"):
        intrinsics.load(written(tmp_path / "toy.yaml", text))
