"""A curl command for each route on the API page, made from the OpenAPI description."""

import json
import re
import shlex
from dataclasses import dataclass
from typing import Any

_PLAIN = {"string": "TEXT", "integer": 1, "number": 1, "boolean": True, "array": [], "object": {}}


@dataclass(frozen=True)
class Examples:
    api: dict[str, Any]
    address: str
    needs_token: bool

    @property
    def first(self) -> str:
        return self.of("post", "/api/forecast", self.api["paths"]["/api/forecast"]["post"])

    def of(self, method: str, path: str, route: dict[str, Any]) -> str:
        words, query = ["curl"], []
        if self.needs_token:
            words.append('-H "Authorization: Bearer $FORESTEP_TOKEN"')
        if method != "get":
            words.append(f"-X {method.upper()}")
        for media, body in route.get("requestBody", {}).get("content", {}).items():
            words.append(self._body(media, self._resolved(body["schema"])))
        for parameter in route.get("parameters", []):
            if choices := self._resolved(parameter["schema"]).get("enum"):
                path = path.replace(f"{{{parameter['name']}}}", choices[0])
            if parameter["in"] == "query" and parameter["required"]:
                query.append(f"{parameter['name']}={self._value(parameter['schema'])}")
        path = re.sub(r"\{(\w+)\}", lambda name: name[1].upper(), path) + "?" * bool(query) + "&".join(query)
        return " ".join([*words, shlex.quote(self.address.rstrip("/") + path)])

    def _body(self, media: str, schema: dict[str, Any]) -> str:
        if media == "application/json":
            return f"--json {shlex.quote(json.dumps(self._value(schema)))}"
        if media == "multipart/form-data":
            return f"-F {next(iter(schema['properties']))}=@FILE"
        return f"-H 'Content-Type: {media}' --data-binary @FILE"

    def _value(self, schema: dict[str, Any]) -> Any:
        """Its own example, or else its required fields, or else its first."""
        schema = self._resolved(schema)
        if given := schema.get("examples") or schema.get("enum"):
            return given[0]
        if fields := schema.get("properties"):
            return {name: self._value(fields[name]) for name in schema.get("required") or list(fields)[:1]}
        return _PLAIN.get(schema.get("type", "string"))

    def _resolved(self, schema: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in schema:
            return self._resolved(self.api["components"]["schemas"][schema["$ref"].rpartition("/")[2]])
        return self._resolved(schema["anyOf"][0]) if "anyOf" in schema else schema
