"""About the collection and the product, and the API's docs."""

from fastapi import APIRouter, Request
from fastapi.responses import RedirectResponse, Response

from pigcrawl.web.guard import POLICY
from pigcrawl.web.responses import page
from pigcrawl.web.state import State

router = APIRouter()


@router.get("/about")
def about(state: State, request: Request) -> Response:
    return page(request, "about.html", overview=state.overview(), jobs=len(state.jobs()), home=state.collection.home)


@router.get("/docs")
def docs(request: Request) -> Response:
    response = page(request, "docs.html")
    # Swagger UI writes styles into the page.
    response.headers["Content-Security-Policy"] = POLICY.replace("style-src 'self'", "style-src 'self' 'unsafe-inline'")
    return response


@router.get("/favicon.ico")
def icon() -> Response:
    """A browser requests this when it shows a file on its own."""
    return RedirectResponse("/static/pig.svg")
