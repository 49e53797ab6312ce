"""Signing in and out. The guard takes the token from the URL, and sets the cookie."""

from fastapi import APIRouter, Request
from fastapi.responses import RedirectResponse, Response

from pigcrawl.web.guard import OWNER_ONLY, cookie_name
from pigcrawl.web.links import own_url

router = APIRouter()


@router.get("/sign-in", dependencies=OWNER_ONLY)
def sign_in(next: str = "/") -> Response:
    return RedirectResponse(own_url(next), 303)


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    response = RedirectResponse("/", 303)
    response.delete_cookie(cookie_name(request), httponly=True)
    return response
