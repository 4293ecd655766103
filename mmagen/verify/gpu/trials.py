"""Sets up runs of a form: random matrices, put where the layouts say, and the expected result.

An operand's part in the product is known by its name: a, b, c, d, metadata, scale_a and so on.
"""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterator, Mapping
from functools import partial

import numpy as np

from intrinsics import Catalog, Form, Layout, Load, Operand
from intrinsics.analysis.lowering import ORDERS
from intrinsics.language.values import ElementType
from intrinsics.model.operand import Fragment
from mmagen.verify.gpu import matrices
from mmagen.verify.gpu.kernels import Kernel, Step
from mmagen.verify.gpu.matrices import Array

ROW_BYTES = 16  # of a row in a core matrix or a tile
PADDING = 32  # bytes after each line of a matrix that has a stride
CHOICES = ("byte_id", "thread_id")  # in the order of the operand that passes them
ASYNCHRONOUS = (
    "wgmma.fence.sync.aligned",
    "wgmma.commit_group.sync.aligned",
    "wgmma.wait_group.sync.aligned",
)


def element_of(form: Form, operand: Operand) -> ElementType:
    types, matrix = form.definition.scope.types, operand.fragment or operand.matrix
    name = matrix.type if matrix else form.attributes["scale"] or form.attributes["type"]
    return ElementType("", 4, "raw") if operand.name == "metadata" else types[str(name)]


def layout_of(form: Form, name: str, constants: Mapping[str, int]) -> Layout:
    passed = {key: constants.get(f"ids{name[-2:]}{n}") for n, key in enumerate(CHOICES)}
    return form.layout(
        name, **{key: constants.get(key, passed.get(key) or 0) for key in form.layouts[name]}
    )


class Trial:
    def __init__(self, form: Form, constants: Mapping[str, int], note: str = "") -> None:
        self.form, self.constants, self.note = form, constants, note
        self.chance = np.random.default_rng(zlib.crc32(f"{form.id}{constants}{note}".encode()))
        lanes = (each.fragment.lanes for each in form.operands if each.fragment)
        self.kernel = Kernel(next(lanes, form.definition.isa.lanes))
        self.matrices: dict[str, Array] = {}
        self.multiply = form
        self.read: Callable[[bytes], Array] = lambda buffer: np.empty(0)

    def fault(self, buffer: bytes) -> str:
        wanted, found = (
            matrices.result(self.multiply, self.matrices, self.constants),
            self.read(buffer),
        )
        wrong = np.argwhere(wanted != found)
        if not len(wrong):
            return ""
        at = tuple(wrong[0])
        return (
            f"{len(wrong)} of {wanted.size} elements are wrong; "
            f"[{at[1]}][{at[2]}] is {found[at]:g}, not {wanted[at]:g}"
        )

    def _draw(self, name: str, shape: tuple[int, int, int], element: ElementType) -> Array:
        """A new matrix, as codes."""
        values = matrices.random(self.chance, shape, element)
        if name == "metadata":
            single = self.form.operands[1].fragment or self.form.operands[1].matrix
            halves = single and single.cols == shape[2]
            values = self.chance.choice(matrices.HALVES if halves else matrices.PAIRS, shape)
        elif name.startswith("scale_"):
            values = self.chance.choice([0.5, 1.0, 2.0], shape)
        self.matrices[name] = values
        return matrices.encode(values, element)

    def _everywhere(self, value: int) -> Array:
        return np.full((self.kernel.lanes, 1), value, dtype=np.uint64)

    def in_registers(self, operand: Operand) -> None:
        layout = layout_of(self.form, operand.name, self.constants)
        shape = layout.blocks, layout.rows, layout.cols
        codes = self._draw(operand.name, shape, element_of(self.form, operand))
        noise = self.chance.integers(0, 1 << 32, (layout.lanes, operand.count), dtype=np.uint64)
        self.kernel.inputs[operand.name] = matrices.pack(codes, layout, noise)

    def result_in_registers(self, operand: Operand) -> None:
        layout, element = (
            layout_of(self.form, operand.name, self.constants),
            element_of(self.form, operand),
        )
        words = partial(self.kernel.registers_in, wanted=operand.name)
        self.read = lambda buffer: matrices.decode(matrices.unpack(words(buffer), layout), element)

    def by_descriptor(self, operand: Operand, matrix: Fragment) -> None:
        """In core matrices of 8 rows of 16 bytes, without a swizzle."""
        element = element_of(self.form, operand)
        codes = self._draw(operand.name, (1, matrix.rows, matrix.cols), element)[0]
        codes = codes.T if operand.name == "b" else codes
        cores = codes.reshape(len(codes) // 8, 8, -1, 8 * ROW_BYTES // element.bits).swapaxes(1, 2)
        cores = cores.swapaxes(2, 3) if self.constants.get(f"trans_{operand.name}") else cores
        start = self.kernel.place(matrices.to_bytes(cores, element.bits).tobytes())
        along_k, across = 8 * ROW_BYTES, 8 * ROW_BYTES * cores.shape[1]
        descriptor = start >> 4 | along_k >> 4 << 16 | across >> 4 << 32
        self.kernel.inputs[operand.name] = self._everywhere(descriptor)

    def by_tile_load(self, operand: Operand, order: str, load: Load) -> None:
        layout, element = self.form.layout(operand.name), element_of(self.form, operand)
        codes = self._draw(operand.name, (1, layout.rows, layout.cols), element)[0]
        codes = codes << np.uint64(load.shift)
        lines = matrices.to_bytes(codes if order == ORDERS[0] else codes.T, layout.bits)
        start, group = self.kernel.place(lines.tobytes()), f"{operand.name}_at"
        self.kernel.inputs[group] = self._everywhere(start)
        for lane, (line, index) in load.addresses.items():
            self.kernel.inputs[group][lane] = (
                start + line * lines.shape[1] + index * layout.bits // 8
            )
        self.kernel.steps.append(Step(load.form, {"r": operand.name, "p": group}, {}))

    def by_rows(self, address: Operand, data: Operand) -> None:
        """The rows of the tiles, shuffled in memory, so that only the addresses can find them."""
        rows, element = self.form.layout(address.name), element_of(self.form, data)
        tile = self.form.layout(data.name)
        slots = self.chance.permutation(rows.blocks * rows.rows).reshape(rows.blocks, rows.rows)
        image = np.zeros((slots.size, ROW_BYTES), dtype=np.uint8)
        if data.result:
            codes = self._draw("tiles", (tile.blocks, tile.rows, tile.cols), element)
            packed = matrices.to_bytes(codes, element.packed_bits or element.bits)
            image[slots, : packed.shape[-1]] = packed
        start = self.kernel.place(image.tobytes())
        self.kernel.inputs[address.name] = self._everywhere(start)
        for place in rows.places:
            at = start + ROW_BYTES * slots[place.block, place.row]
            self.kernel.inputs[address.name][place.lane] = at

        def read(buffer: bytes) -> Array:
            stored = np.frombuffer(buffer, np.uint8, image.size, start).reshape(image.shape)
            return matrices.decode(matrices.from_bytes(stored[slots], element.bits), element)

        self.read = self.read if data.result else read

    def through_memory(self, form: Form, group: str) -> None:
        """A load or store of a whole matrix, whose layout in registers is unknown."""
        data = next(each for each in form.operands if each.fragment)
        element, rows, cols = element_of(form, data), *_size(data)
        turn = (0, 1, 2) if form.attributes["layout"] == "row" else (0, 2, 1)
        codes = np.zeros((1, rows, cols), dtype=np.uint64)
        codes = self._draw(group, (1, rows, cols), element) if data.result else codes
        lines = matrices.to_bytes(codes.transpose(turn), element.bits)
        padded = np.pad(lines, ((0, 0), (0, 0), (0, PADDING * bool(form.attributes["stride"]))))
        start, address = self.kernel.place(padded.tobytes()), f"{form.attributes['matrix']}_at"
        self.kernel.inputs[address] = self._everywhere(start)
        stride = {"stride": padded.shape[2] * 8 // element.bits}
        self.kernel.steps.append(Step(form, {"r": group, "p": address}, stride))

        def read(buffer: bytes) -> Array:
            stored = np.frombuffer(buffer, np.uint8, padded.size, start).reshape(padded.shape)
            found = matrices.from_bytes(stored[..., : lines.shape[2]], element.bits)
            return matrices.decode(found.transpose(turn), element)

        self.read = read


def _size(operand: Operand) -> tuple[int, int]:
    return (operand.fragment.rows, operand.fragment.cols) if operand.fragment else (0, 0)


def _settings(form: Form) -> Iterator[dict[str, int]]:
    """A few settings of the constants, which between them give each its every value."""
    legal = {each.name: each.values for each in form.operands if each.values}
    for each in form.operands:
        legal |= {
            slot: values for slot, values in zip(each.slots, each.constants, strict=False) if values
        }
    chance = np.random.default_rng(zlib.crc32(form.id.encode()))
    orders = {name: chance.permutation(values).tolist() for name, values in legal.items()}
    for turn in range(max(map(len, legal.values()), default=1)):
        yield {name: values[turn % len(values)] for name, values in orders.items()}


class Planner:
    """`forms` are those that the GPU has."""

    def __init__(self, forms: Catalog) -> None:
        self.forms = forms
        opaque = [form for form in forms if form.definition.no_layout]
        self.opaque_multiplies = [form for form in opaque if form.attributes["b"]]
        self.opaque_moves = [form for form in opaque if form.attributes["space"] == "shared"]

    def _direct(self, form: Form, constants: dict[str, int], order: str = "") -> Trial | None:
        """With `order`, A and B come from plain matrices in memory wherever a tile load fits."""
        trial = Trial(form, constants, order and f"loaded from {order.replace('_', '-')} memory")
        for operand in form.operands:
            found = order and operand.name in ("a", "b") and operand.name in form.layouts
            lowering = self.forms.lowering(form, operand.name) if found else None
            loads = lowering.loads if lowering else {}
            usable = [o for o in (order, *ORDERS) if o in loads and loads[o].form.id in self.forms]
            if usable:
                trial.by_tile_load(operand, usable[0], loads[usable[0]])
            elif operand.space:
                trial.by_rows(operand, next(each for each in form.operands if each.fragment))
            elif operand.matrix:
                trial.by_descriptor(operand, operand.matrix)
            elif operand.name in form.layouts and (operand.updated or not operand.result):
                trial.in_registers(operand)
            if operand.result:
                trial.result_in_registers(operand)
        if order and not trial.kernel.steps:
            return None
        steps = [Step(form, {}, constants)]
        if any(each.matrix for each in form.operands):
            fence, *after = (Step(self.forms[id], {}, {"pending": 0}) for id in ASYNCHRONOUS)
            steps = [fence, *steps, *after]
        trial.kernel.steps += steps
        return trial

    def _opaque(self, form: Form) -> Trial:
        """Loads, a multiply and a store, of which one is `form`. With no multiply, a copy."""

        def needs(multiply: Form, matrix: str) -> dict[str, object]:
            values = multiply.attributes
            layout = {"layout": values[f"{matrix}layout"]} if matrix in "ab" else {}
            return {"shape": values["shape"], "matrix": matrix, "type": values[matrix], **layout}

        def meets(move: Form, wanted: Mapping[str, object]) -> bool:
            return all(move.attributes[key] == value for key, value in wanted.items())

        role = str(form.attributes["matrix"] or "")
        fitting = (m for m in self.opaque_multiplies if meets(form, needs(m, role)))
        multiply = next(fitting, None) if role else form
        trial = Trial(form, {})
        for matrix in "abcd" if multiply else "cd":
            same = {key: form.attributes[key] for key in ("shape", "type")}
            wanted = needs(multiply, matrix) if multiply else {**same, "matrix": matrix}
            if multiply and matrix == "d":
                trial.multiply = multiply
                trial.kernel.steps.append(Step(multiply, {}, {}))
            move = next(each for each in (form, *self.opaque_moves) if meets(each, wanted))
            trial.through_memory(move, matrix if multiply else "c")
        return trial

    def trials(self, form: Form) -> list[Trial]:
        """None for a form whose matrices lie where this harness cannot put them."""
        if form.definition.no_layout:
            return [self._opaque(form)]
        if not form.layouts:
            return []
        settings = list(_settings(form))
        found = [self._direct(form, constants) for constants in settings]
        if "b" in form.layouts:
            found += [self._direct(form, settings[0], order) for order in ORDERS]
        return list(filter(None, found))
