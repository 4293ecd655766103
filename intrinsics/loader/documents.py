"""Finds the definition files, checks their documents and joins those that belong together."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from intrinsics.base.errors import Location, Problem, Problems, Source, Text, unknown
from intrinsics.base.folders import walk_folders
from intrinsics.base.nodes import Named, Node, Record, read_documents, read_source
from intrinsics.loader.merging import extended
from intrinsics.loader.schema import DOCUMENTS, FORMAT_VERSION

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries the definitions inside the package; a checkout has them beside it.
SHIPPED = _PACKAGE / "defs" if (_PACKAGE / "defs").is_dir() else _PACKAGE.parent / "defs"


@dataclass
class Parsed:
    """The documents as they were written, in the order of their files."""

    shipped: list[Node] = field(default_factory=list)
    overlays: list[Node] = field(default_factory=list)
    inputs: list[Path] = field(default_factory=list)  # the files and folders that were read
    seen: set[str] = field(default_factory=set)  # the real paths of those files


@dataclass
class Documents:
    """The checked documents, by kind and name."""

    named: Named = field(default_factory=lambda: {kind: {} for kind in DOCUMENTS})
    shipped: Named | None = None  # as they were before the overlays, if there are any

    def overlaid_families(self) -> set[str]:
        """Those that an overlay adds or may change, if only through a part or a set of types."""
        if not (shipped := self.shipped):
            return set()
        changed = {
            kind: {name for name, each in records.items() if each is not shipped[kind].get(name)}
            for kind, records in self.named.items()
        }
        old, new = (each["types"][""]["sets"] for each in (shipped, self.named))
        grown = any(old[name] is not new[name] for name in old)
        return {
            name
            for name, each in self.named["family"].items()
            if grown or name in changed["family"] or changed["part"] & {*each.get("uses", ())}
        }


def flag(record: Record, key: str) -> bool:
    return bool(record.get(key, "").lower() == "true")


def need(record: Record, key: str) -> Any:
    """A key that any of the documents joined into `record` may supply."""
    if key not in record:
        raise Problem(record.at, f"missing key '{key}'", missing=key)
    return record[key]


def unique(records: Iterable[Record], key: str, problems: Problems) -> Iterator[Record]:
    seen: dict[str, Text] = {}
    for record in records:
        name = record[key]
        if name in seen:
            problems.add(Problem(name.at, f"'{name}' is already defined at {seen[name].at}"))
        else:
            seen[name] = name
            yield record


def _files(root: Path, inputs: list[Path]) -> Iterator[Path]:
    if not root.is_dir():
        inputs.append(root)
        yield root
        return
    try:
        folders = list(walk_folders(str(root)))
    except OSError as error:
        at = Location(Source(str(error.filename), "", ""))
        raise Problem(at, f"cannot read the folder: {error.strerror}") from None
    for folder, names in folders:
        inputs.append(Path(folder))
        for name in names:
            if name.lower().endswith((".yaml", ".yml")) and not name.startswith("."):
                inputs.append(Path(folder, name))
                yield inputs[-1]


def _belongs_elsewhere(key: str, node: Record, kind: str) -> bool:
    """Return whether `key` is one that only another kind of document has."""
    value = node[key]
    if key == "types":  # a family lists names under it, and a document of types defines them
        entries = value.values() if isinstance(value, Record) else ()
        return any(isinstance(each, Record) for each in entries)
    if key in DOCUMENTS[kind].required or key in DOCUMENTS[kind].optional:
        return False
    if key in DOCUMENTS or key in DOCUMENTS["types"].optional:
        return True
    return "isa" in node and key in DOCUMENTS["isa"].optional and isinstance(value, Record)


def _require_one_document(node: Record, kind: str, problems: Problems) -> None:
    """Refuse keys of two kinds of document, which means that the `---` between them is missing."""
    for key in node:
        if _belongs_elsewhere(key, node, kind):
            first, second = (each for each, _ in node.entries() if each in (key, kind))
            problems.excuse(node.at.source.text)
            message = f"'{first}' and '{second}' belong to two documents; a '---' is missing"
            raise Problem(second.at, message)


def _add(node: Node, documents: Documents, problems: Problems) -> None:
    if not isinstance(node, Record):
        raise Problem(node.at, "expected a mapping, such as one that starts with 'family:'")
    if node.get("version", str(FORMAT_VERSION)) != str(FORMAT_VERSION):
        message = f"unknown definition format; this mmagen reads 'version: {FORMAT_VERSION}'"
        raise Problem(node["version"].at, message)
    kind = next((kind for kind in DOCUMENTS if kind in node), "types")
    if kind != "types":
        _require_one_document(node, kind, problems)
    if kind in ("isa", "types"):
        # A misspelt `family` should be the one error, not each of the keys beside it.
        known = {**DOCUMENTS[kind].required, **DOCUMENTS[kind].optional}
        strangers = [key for key, _ in node.entries() if key not in known]
        if any(key in DOCUMENTS["family"].optional for key in strangers):
            problems.excuse(" ".join(v for v in node.values() if isinstance(v, Text)))
            message = "this document needs a 'family', 'part', 'isa' or 'release' key"
            if strangers[0] not in DOCUMENTS["family"].optional:
                message = unknown("key", strangers[0], DOCUMENTS, node.at).message
            raise Problem(strangers[0].at, message)
    record = DOCUMENTS[kind].check(node, problems)
    name = "" if kind == "types" else record[kind]
    for holder in (record, record.get("replace", {})):
        for clause in (*holder.get("requirements", ()), *holder.get("spellings", ())):
            clause["owner"] = name
    earlier = documents.named[kind].get(name)
    documents.named[kind][name] = extended(earlier, record, problems) if earlier else record


def _read_root(root: Path, found: Parsed, problems: Problems, skipped: Collection[str]) -> None:
    shipped = root is SHIPPED
    paths = list(_files(root, found.inputs))
    if not paths:
        raise Problem(Location(Source(str(root), "", "")), "this folder has no .yaml or .yml file")
    for path in paths:
        if os.path.realpath(path) in found.seen or (shipped and path.parent.name in skipped):
            continue
        found.seen.add(os.path.realpath(path))
        label = Path("defs", path.relative_to(root)).as_posix() if shipped else path.name
        with problems:
            source = read_source(path, label if shipped else str(path), label, shipped=shipped)
            try:
                nodes = read_documents(source, problems)
            except Problem:
                problems.excuse(source.text)
                raise
            (found.shipped if shipped else found.overlays).extend(nodes)


def parse(overlays: Iterable[Path], problems: Problems, skipped: Collection[str]) -> Parsed:
    """Return the documents of every file. `skipped` are folders of shipped definitions."""
    found = Parsed()
    for root in (SHIPPED, *overlays):
        with problems:
            _read_root(root, found, problems, skipped)
    return found


def join(shipped: Iterable[Node], overlays: Sequence[Node], problems: Problems) -> Documents:
    """Return the checked documents, with those of one name joined."""
    documents = Documents()
    for node in shipped:
        with problems:
            _add(node, documents, problems)
    if overlays:
        documents.shipped = {kind: dict(each) for kind, each in documents.named.items()}
    for node in overlays:
        with problems:
            _add(node, documents, problems)
    return documents
