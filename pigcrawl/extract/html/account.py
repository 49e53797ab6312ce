"""Recognises signing in and signing out, in a site's URLs and on its pages."""

import re
from enum import Enum, auto

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pigcrawl.extract import urls
from pigcrawl.extract.html import text

_OUT = r"(?:user|do|customer-)?(?:log|sign)[-_]?(?:out|off)|abmelden|deconnexion|delete_cookies|sessions?/destroy"
_IN = r"(?:user|wp-)?(?:log|sign)[-_]?(?:in|on)|anmelden|connexion|authorize|sso|sessions?/new"
_SCRIPT = r"(?:\.(?:php|aspx?|jsp|do|action|cgi|cfm))?"
_ACTION = r"[?&;](?:(?:action|act|do|mode|op|task|cmd|page|title|route|r|a)=(?:[\w/]+[/:.])?)?"
_ACCOUNT = r"(?:/(?:[a-z]{2}|accounts?|users?|auth|sessions?|members?|customer|profile|admin|forums?|community))*"
_SURELY_OUT = re.compile(
    rf"^{_ACCOUNT}/(?:{_OUT}){_SCRIPT}/?(?:$|\?)|(?:{_ACTION}|Special:)(?:{_OUT})(?:$|[&;=])", re.I
)
_PERHAPS_OUT = re.compile(rf"(?:[/?&;=:.]|(?:user|account|member|auth)[-_])(?:{_OUT})(?:\.\w+)?(?:$|[/?&;=])", re.I)
_SIGN_IN = re.compile(rf"/(?:{_IN})(?:\.\w+)?/?(?:$|\?)|(?:{_ACTION}|Special:)(?:{_IN})(?:$|[&;=])", re.I)

_SAYS_OUT = re.compile(
    r"\W*(?:(?:log|sign)(?: me)?[ -]?(?:out|off)|abmelden|ausloggen|déconnexion|se déconnecter|cerrar sesión|salir|sair"
    r"|esci|uitloggen|wyloguj(?: się)?|выход|выйти|ログアウト|退出(?:登录)?|登出|로그아웃)"
    r"\W*(?:[\[(].*|(?<=\s)(?P<name>\S+))?",
    re.I,
)
_SAYS_IN = re.compile(
    r"\b(?:(?:log|sign)[ -]?(?:in|on)|anmelden|anmeldung|connexion|iniciar sesión|entrar|accedi|inloggen|вход|войти)\b"
    r"|ログイン|登录|로그인",
    re.I,
)
# A page with a password field, and with less text and fewer links than this, is only a sign-in form.
_FORM_TEXT, _FORM_LINKS = 200, 10


class SignInState(Enum):
    """The state of the visitor's account, as a page shows it."""

    PLAIN = auto()
    #: The page offers to sign out.
    SIGNED_IN = auto()
    #: The page offers to sign in.
    SIGNED_OUT = auto()
    #: A sign-in form came in place of the page.
    WALL = auto()


def is_sign_out(url: str, *, signed_in: bool) -> bool:
    """Whether the URL signs out. When `signed_in`, any likely name counts; otherwise `/docs/api/logout` is a page."""
    return bool((_PERHAPS_OUT if signed_in else _SURELY_OUT).search(urls.local(url)))


def is_sign_in(url: str) -> bool:
    return bool(_SIGN_IN.search(urls.local(url)))


def says_sign_in(words: str) -> bool:
    return bool(_SAYS_IN.search(words))


def read_account(tree: LexborHTMLParser, headings: str) -> tuple[SignInState, list[str]]:
    """The page's sign-in state, and the `href` of each link that says "sign out"."""
    controls = [(node, _words(node)) for node in tree.css("a[href], button, input[type=submit i]")]
    sign_outs = [node for node, words in controls if _is_sign_out_control(node, words)]
    targets = [node.attrs.sget("href") or node.attrs.sget("action") for node in tree.css("a[href], form[action]")]
    if sign_outs or any(_SURELY_OUT.search(target) for target in targets):
        return SignInState.SIGNED_IN, [node.attrs.sget("href") for node in sign_outs if node.tag == "a"]
    if tree.css_first("input[type=password i]"):
        is_bare = len(controls) < _FORM_LINKS and len(text.words(tree.body) if tree.body else "") < _FORM_TEXT
        return SignInState.WALL if is_bare or says_sign_in(headings) else SignInState.SIGNED_OUT, []
    is_offered = any(_SAYS_IN.match(words) for _, words in controls) or any(map(_SIGN_IN.search, targets))
    return SignInState.SIGNED_OUT if is_offered else SignInState.PLAIN, []


def _is_sign_out_control(node: LexborNode, words: str) -> bool:
    """Whether a link or button says "sign out". A user's name may follow; "Logout tips" has "tips" in its URL too."""
    said = _SAYS_OUT.fullmatch(words)
    return bool(said and not (said["name"] and said["name"].lower() in node.attrs.sget("href").lower()))


def _words(node: LexborNode) -> str:
    said = text.words(node) or node.attrs.sget("value") or node.attrs.sget("aria-label") or node.attrs.sget("title")
    image = None if said else node.css_first("img")
    return (image.attrs.sget("alt") or image.attrs.sget("title") if image else said)[:100]
