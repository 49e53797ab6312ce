"""The parts of the OpenAPI schema that the routes do not declare: search options, spider arguments and errors."""

from dataclasses import fields
from typing import Annotated, Any

from fastapi import APIRouter, Path, Security
from fastapi.security import HTTPBearer
from pydantic import BaseModel, create_model

from pigcrawl.params import MODES
from pigcrawl.search.query.options import Options
from pigcrawl.web.crawls.starting import ARGUMENTS

Hash = Annotated[str, Path(description="A SHA-256 or an MD5.")]

#: The JSON Schema type for each of the search command's metavars.
_TYPES = {"": "boolean", "N": "integer", "X": "number"}


class Problem(BaseModel):
    """The body of an error response."""

    detail: str


def described_router() -> APIRouter:
    # The guard checks the token. This only tells the docs about it.
    token = Security(HTTPBearer(auto_error=False))
    return APIRouter(dependencies=[token], responses={"4XX": {"model": Problem}, 503: {"model": Problem}})


def search_parameters(*, without: str = "") -> dict[str, Any]:
    found = {}
    for option in fields(Options):
        value = option.metadata["metavar"]
        schema = {"type": _TYPES.get(value, "string")} | ({"enum": value.split("|")} if "|" in value else {})
        about = option.metadata["help"]
        found[option.name] = {"name": option.name, "in": "query", "description": about, "schema": schema}
    found["like"]["description"] = "In place of words: a stored image's hash, to find where it and its copies appear."
    return {"parameters": [parameter for name, parameter in found.items() if name != without]}


def crawl_request_body() -> dict[str, Any]:
    described: dict[str, Any] = {name: (field.annotation, field) for name, field in ARGUMENTS.items()}
    schema = create_model("Order", **described).model_json_schema()
    for each in schema["properties"].values():
        # The defaults differ between the spiders, and `gt` is no part of JSON Schema.
        each.pop("default", None)
        each.pop("gt", None)
        if each.get("type") == "array":
            each["type"] = ["array", "string"]
    about = "The spider: `site` unless given, `topic` for a query, or `repo` for a repository's URL."
    schema["properties"]["mode"] = {"type": "string", "enum": list(MODES), "description": about}
    example = {"mode": "images", "url": "https://example.org/", "depth": 2}
    schema |= {"additionalProperties": False}
    return {"requestBody": {"content": {"application/json": {"schema": schema, "example": example}}}}
