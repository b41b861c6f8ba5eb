"""The providers' strict-mode rules, written from their documentation. Shares no code with the compiler.

Where sources disagree on a keyword, it counts as refused.
"""

import re
from urllib.parse import unquote

TYPES = {"string", "number", "integer", "boolean", "null", "object", "array"}
FORMATS = {"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}
BOTH = {"type", "description", "title", "properties", "required", "additionalProperties", "items"}
BOTH |= {"enum", "const", "anyOf", "$defs", "$ref", "pattern", "format", "minItems"}
OPENAI = BOTH | {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "maxItems"}
ANTHROPIC = BOTH | {"default", "allOf"}


def children(node):
    for key in ("properties", "$defs"):
        for name, child in node.get(key, {}).items():
            yield f"{key}/{name}", child
    for key in ("anyOf", "allOf"):
        for index, child in enumerate(node.get(key, [])):
            yield f"{key}/{index}", child
    if "items" in node:
        yield "items", node["items"]


def walk(node, path="#"):
    yield path, node
    if isinstance(node, dict):
        for step, child in children(node):
            yield from walk(child, f"{path}/{step}")


def objects(schema):
    return [(path, node) for path, node in walk(schema) if isinstance(node, dict)]


def target(root, ref):
    if ref == "#":
        return root
    if not ref.startswith("#/$defs/"):
        return None
    return root.get("$defs", {}).get(unquote(ref[8:]).replace("~1", "/").replace("~0", "~"))


def types_of(node):
    return set(node["type"]) if isinstance(node.get("type"), list) else {node.get("type")} - {None}


def common_violations(root, keywords, formats):
    if not isinstance(root, dict) or root.get("type") != "object" or {"anyOf", "allOf"} & root.keys():
        yield "#: the root must be an object, and no union"
    for path, node in walk(root):
        if not isinstance(node, dict):
            yield f"{path}: a schema must be an object"
            continue
        types = types_of(node)
        pattern = re.sub(r"\\[^1-9k]", "", node.get("pattern", ""))
        broken = {
            f"unsupported keywords {sorted(node.keys() - keywords)}": node.keys() - keywords,
            "unknown type": types - TYPES,
            "no type": not types and not {"anyOf", "allOf", "$ref"} & node.keys(),
            "empty anyOf or enum": [] in (node.get("anyOf"), node.get("enum")),
            "additionalProperties must be false": "object" in types
            and node.get("additionalProperties") is not False,
            "required names an undeclared property": set(node.get("required", []))
            - node.get("properties", {}).keys(),
            "an array needs items": "array" in types and "items" not in node,
            "unsupported format": "format" in node and node["format"] not in formats,
            "lookaround or backreference": re.search(r"\(\?<?[=!]|\\[1-9k]", pattern),
            "$ref has siblings": "$ref" in node and len(node) > 1,
            "$ref points at nothing": "$ref" in node and target(root, node["$ref"]) is None,
        }
        yield from (f"{path}: {rule}" for rule, hit in broken.items() if hit)


def levels(root, node, seen):
    """Nested objects and arrays, through references. A reference that was already followed adds none."""
    if not isinstance(node, dict):
        return 0
    if "$ref" in node:
        ref = node["$ref"]
        if ref not in seen:
            seen[ref] = 0
            seen[ref] = levels(root, target(root, ref), seen)
        return seen[ref]
    below = [levels(root, child, seen) for step, child in children(node) if not step.startswith("$defs")]
    return bool(types_of(node) & {"object", "array"}) + max(below, default=0)


def openai_violations(schema):
    found = list(common_violations(schema, OPENAI, FORMATS))
    properties = values = characters = 0
    for path, node in objects(schema):
        names, enum = node.get("properties", {}), node.get("enum", [])
        if "object" in types_of(node) and "properties" not in node:
            found.append(f"{path}: an object needs properties")
        if names.keys() - set(node.get("required", [])):
            found.append(f"{path}: every property must be required")
        if len(enum) > 250 and sum(len(value) for value in enum if isinstance(value, str)) > 15_000:
            found.append(f"{path}: an enum of over 250 values has over 15,000 characters")
        properties += len(names)
        values += len(enum)
        characters += sum(len(str(x)) for x in [*names, *node.get("$defs", {}), *enum, node.get("const", "")])
    for count, limit, what in [
        (properties, 5000, "properties"),
        (values, 1000, "enum values"),
        (characters, 120_000, "characters in names and values"),
        (levels(schema, schema, {"#": 0}), 10, "levels of nesting"),
    ]:
        if count > limit:
            found.append(f"#: {count} {what}, over {limit}")
    return found


def anthropic_counts(schema):
    """The optional and the union-typed parameters, which a request may have 24 and 16 of."""
    nodes = [node for _, node in objects(schema)]
    optional = sum(len(node.get("properties", {}).keys() - set(node.get("required", []))) for node in nodes)
    return optional, sum("anyOf" in node or len(types_of(node)) > 1 for node in nodes)


def is_recursive(root):
    def refs(node):
        body = {key: value for key, value in (node or {}).items() if key != "$defs"}
        return {inner["$ref"] for _, inner in objects(body) if "$ref" in inner}

    pending = {node["$ref"]: refs(target(root, node["$ref"])) for _, node in objects(root) if "$ref" in node}
    while leaves := [ref for ref, used in pending.items() if not used & pending.keys()]:
        for ref in leaves:
            del pending[ref]
    return bool(pending)


def anthropic_violations(schema):
    found = list(common_violations(schema, ANTHROPIC, FORMATS | {"uri"}))
    for path, node in objects(schema):
        if node.get("minItems", 0) > 1:
            found.append(f"{path}: minItems must be 0 or 1")
        if "anyOf" in node and {"type", "properties"} & node.keys():
            found.append(f"{path}: anyOf beside type or properties")
        if any(isinstance(value, dict | list) for value in [*node.get("enum", []), node.get("const")]):
            found.append(f"{path}: enum and const take scalars only")
    optional, unions = anthropic_counts(schema)
    if optional > 24:
        found.append(f"#: {optional} optional parameters, over 24")
    if unions > 16:
        found.append(f"#: {unions} union-typed parameters, over 16")
    if is_recursive(schema):
        found.append("#: the schema is recursive")
    return found
