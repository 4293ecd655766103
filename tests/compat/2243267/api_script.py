"""It uses every member that docs/api.md listed at this release."""

from pathlib import Path

import intrinsics

catalog = intrinsics.load([Path(__file__).with_name("overlay.yaml")])
new = catalog.filter(target="Z1", cuda="99.0", where="a == s2 or family in [acme, stmatrix]")
print(len(new), [form.id for form in new if not form.attributes["tiles"]])
print("acme.sync.aligned.m16n8k16.f32" in new, catalog["acme.sync.aligned.m16n8k16.f16"].family)

(form,) = catalog.find("llvm.nvvm.mma.sp.m16n8k32.row.col.bf16")
print(form.id, form.opcode, form.asm, form.example, form.undocumented, sep="\n")
print(form.attributes["k"], form.attributes["absent"], dict(form.layouts["metadata"]))
for operand in form.operands:
    print(operand.name, operand.kind, operand.kind == "fragment", operand.result)
    print(f"{operand.kind}", operand.count, operand.values)
for binding in form.intrinsics:
    print(binding.name, dict(binding.immediates), 22 in binding.in_llvm)

pairs = form.availability
print(("sm_75", "8.0") in pairs, next(iter(pairs)), len(pairs) > 100, pairs.ranges()["sm_80"])
print(("gfx942/w64", None) in catalog.find("v_mfma_f32_16x16x16_f16")[0].availability)

layout = form.layout("metadata", selector=1)
print(layout.rows, layout.cols, layout.blocks, len(layout.places), layout.lane(2)[0])
print(form.layout("a").at(3, 7), catalog.lowering(form, "metadata"))
lowering = catalog.lowering(form, "b")
print(lowering.register_type, lowering.elements_per_register, lowering.register_bits)
print(lowering.registers, lowering.tile_bits, lowering.lane_map)
load = lowering.loads["row_major"]
print(load.form.id, load.tiles, load.transpose, load.addresses[9], load.lane_map)

for attempt in (lambda: catalog.filter(target="sm_1"), lambda: intrinsics.load("absent.yaml")):
    try:
        attempt()
    except intrinsics.Error as error:
        print(type(error).__name__)
