"""The format as a JSON Schema. It checks keys and words; only loading checks the expressions."""

from __future__ import annotations

from typing import Any

from intrinsics.schema.documents import DOCUMENTS, FORMAT_VERSION


def _share_pieces(schema: Any, name: str, pieces: dict[str, object]) -> Any:
    """Return a reference to `schema`, after adding it and all within it to `pieces`.

    Each distinct piece is stored once, under the name of the first key that has it.
    """
    if not isinstance(schema, dict):
        return schema
    schema = dict(schema)
    if "properties" in schema:
        schema["properties"] = {
            key: _share_pieces(each, f"{name}.{key}", pieces)
            for key, each in schema["properties"].items()
        }
    for key in schema.keys() & {"items", "additionalProperties"}:
        schema[key] = _share_pieces(schema[key], f"{name}.item", pieces)
    name = next((known for known, each in pieces.items() if each == schema), name)
    pieces[name] = schema
    return {"$ref": f"#/definitions/{name}"}


def build_json_schema() -> dict[str, object]:
    pieces: dict[str, object] = {}
    kinds = [_share_pieces(each.to_json_schema(), kind, pieces) for kind, each in DOCUMENTS.items()]
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": f"mmagen definitions, format {FORMAT_VERSION}",
        "anyOf": kinds,
        "definitions": pieces,
    }
