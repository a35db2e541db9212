"""GitHub's published OpenAPI description: fetched once, and used to check every message."""

import json
import re
from functools import cache

from openapi_schema_validator import OAS30Validator

from .tools import npm_file

PACKAGE = "@octokit/openapi@24.0.0"
MEMBER = "package/generated/api.github.com.json"
PLACEHOLDERS = {"string": "x", "integer": 1, "number": 1, "boolean": False, "array": []}


class Description:
    def __init__(self):
        self._document = json.loads(npm_file(PACKAGE, MEMBER).read_bytes())
        self.operation = cache(self._operation)

    def _operation(self, method, template):
        return Operation(self._inline(self._document["paths"][template][method.lower()]))

    def _inline(self, node):
        if isinstance(node, list):
            return [self._inline(item) for item in node]
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            _, _, kind, name = node["$ref"].split("/")
            return self._inline(self._document["components"][kind][name])
        dropped = ("examples", "discriminator")  # The second names schemas, which are now inline.
        return {key: self._inline(value) for key, value in node.items() if key not in dropped}


class Operation:
    def __init__(self, definition):
        self._definition = definition

    def request_faults(self, query, body):
        parameters = self._definition.get("parameters", [])
        properties = {item["name"]: item["schema"] for item in parameters if item["in"] == "query"}
        query = {name: int(value) if value.isdigit() else value for name, value in query.items()}
        yield from faults({"type": "object", "properties": properties}, query)
        if "requestBody" in self._definition:
            yield from faults(json_schema(self._definition["requestBody"]), body)
        elif body is not None:
            yield "the operation takes no body"

    def reply_schema(self, status):
        """None for a status that the description does not list, as it omits most errors."""
        response = self._definition["responses"].get(str(status))
        assert response or status >= 400, f"the description has no status {status}"
        return json_schema(response) if response else None


def json_schema(message):
    return message["content"]["application/json"]["schema"]


def faults(schema, value):
    yield from (error.message for error in OAS30Validator(schema).iter_errors(value))
    yield from unknown_keys(schema, value)


def unknown_keys(schema, value):
    """The description allows any extra key, so by itself it would pass a misspelt one."""
    if isinstance(value, list):
        for item in value:
            yield from unknown_keys(schema.get("items", {}), item)
    elif isinstance(value, dict) and "properties" in schema:
        for key, item in value.items():
            if key in schema["properties"]:
                yield from unknown_keys(schema["properties"][key], item)
            else:
                yield f"unknown key {key!r}"


def complete(schema, value):
    """Add what the schema requires and the stand-in has no opinion on."""
    if isinstance(value, list):
        return [complete(schema["items"], item) for item in value]
    if not isinstance(value, dict):
        return value
    for part in (*schema.get("allOf", ()), *schema.get("oneOf", ())[:1]):
        value = complete(part, value)
    properties = schema.get("properties", {})
    absent = (name for name in schema.get("required", ()) if name not in value)
    given = {name: complete(properties.get(name, {}), item) for name, item in value.items()}
    return {name: placeholder(properties[name]) for name in absent} | given


def placeholder(schema):
    schema = (schema.get("anyOf") or schema.get("oneOf") or [schema])[0]
    if "enum" in schema:
        return schema["enum"][0]
    if "allOf" in schema or schema["type"] == "object":
        return complete(schema, {})
    return None if schema.get("nullable") else PLACEHOLDERS[schema["type"]]


def template_pattern(template):
    return re.compile(re.sub(r"\{\w+\}", "([^/]+)", template))
