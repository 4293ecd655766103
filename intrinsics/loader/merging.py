"""How records combine: a family with its parts, and a definition with its overlays."""

from __future__ import annotations

from intrinsics.base.errors import Problem, Problems, Text, unknown
from intrinsics.base.nodes import Items, Record
from intrinsics.loader.schema import NAMED_BY


def _copy(record: Record) -> Record:
    result = Record(record.at)
    result.update(record)
    return result


def joined(base: Record, addition: Record) -> Record:
    """Lists grow, mappings join key by key, and a later scalar replaces an earlier one."""
    result = Record(addition.at)
    result.update(base)
    for key, value in addition.entries():
        old = result.get(key)
        if isinstance(old, Record) and isinstance(value, Record):
            result[key] = joined(old, value)
        elif isinstance(old, Items) and isinstance(value, Items):
            result[key] = Items(value.at)
            result[key].extend([*old, *value])
        else:
            result[key] = value
    return result


def extended(base: Record, addition: Record, problems: Problems) -> Record:
    """Like `joined`, but a second document may only add: another value for a key is a conflict."""
    result = _copy(base)
    for key, value in addition.entries():
        old = result.setdefault(key, value)
        if old is value:
            continue
        if isinstance(old, Record):
            result[key] = extended(old, value, problems)
        elif isinstance(old, Items):
            result[key] = Items(value.at)
            result[key].extend([*old, *value])
        elif old != value:
            problems.add(Problem(value.at, f"'{key}' conflicts with its definition at {old.at}"))
    return result


def edited(record: Record, problems: Problems) -> Record:
    """The record with its `remove` and `replace` carried out."""
    result = _copy(record)
    removals = result.pop("remove", {})
    replacements = _copy(result.pop("replace", Record(record.at)))
    for key, label in NAMED_BY.items():
        edits = [(name, None) for name in removals.get(key, ())]
        edits += [(item[label], item) for item in replacements.pop(key, ())]
        names = {item[label] for item in result.get(key, ())}
        done: dict[str, tuple[Text, Record | None]] = {}
        for name, item in edits:
            if name in done:
                problems.add(Problem(name.at, f"'{name}' is already changed at {done[name][0].at}"))
            elif name not in names:
                problems.add(unknown(key[:-1], name, names, name.at))
            else:
                done[name] = name, item
        if done:
            kept = [done[i[label]][1] if i[label] in done else i for i in result[key]]
            result[key] = Items(record.at)
            result[key].extend(filter(None, kept))
    if "properties" in replacements.get("llvm", {}) and "llvm" in result:
        result["llvm"] = _copy(result["llvm"])
        result["llvm"].pop("properties", None)
    return joined(result, replacements)
