"""Telling the controls and requests that only show something from those that act for the user or report on them."""

import re
from urllib.parse import unquote_plus

from pigcrawl.extract import urls
from pigcrawl.extract.html import account

#: For JavaScript, with the flags `iu`: a control's label that buys, posts, deletes, votes, subscribes or signs out.
ACTING_LABELS = (
    r"(?<!\p{L})(?:buy|purchase|order now|place order|pay|check ?out|add to|cart|basket|donate|book now|bid|delete"
    r"|remove|discard|archive it|(?:up|down)?vote|(?:dis|un)?like|rate|(?:un)?follow|(?:un)?subscribe|join|register"
    r"|(?:sign|log) ?(?:out|off|up|in)|send|submit|post|publish|reply|report|flag|share|save|confirm|apply|execute"
    r"|kaufen|bestellen|warenkorb|bezahlen|löschen|entfernen|abstimmen|abonnieren|abmelden|anmelden|(?:ab)?senden|melden"
    r"|acheter|commander|panier|payer|supprimer|voter|s.abonner|déconnexion|se déconnecter|envoyer|publier|signaler"
    r"|comprar|carrito|carrinho|pagar|eliminar|borrar|excluir|votar|suscrib\p{L}+|assinar|cerrar sesión|sair|enviar"
    r"|acquista|compra|carrello|elimina|vota|iscriviti|esci|invia|kopen|winkelwagen|verwijderen|stemmen|abonneren"
    r"|uitloggen|versturen|kup|usuń|głosuj|wyloguj|wyślij|купить|корзину|удалить|голосовать|подписаться|выйти|отправить"
    r")(?!\p{L})|購入|カート|削除|投票|登録|ログアウト|送信|购买|购物车|删除|订阅|退出|提交|구매|삭제|구독|로그아웃"
)
#: The same in a control's id, class or handler, with its words set apart.
ACTING_NAMES = (
    r"\b(?:add to (?:cart|basket|wishlist)|buy|checkout|(?:up|down)?vote|like|(?:un)?subscribe|log ?out|sign ?out"
    r"|submit|confirm|destroy|delete (?:item|post|btn|button))\b"
)

_COMMAND = (
    r"add|buy|cart|basket|checkout|order|pay|delete|remove|destroy|(?:up|down)?vote|(?:un)?like|rate|(?:un)?follow"
    r"|(?:un)?subscribe|join|register|sign ?up|log ?in|send|submit|create|update|save|reply|increment|mark"
)
_ACTS = re.compile(rf"(?:^|/)(?:{_COMMAND})(?: [a-z ]+)?(?:\.\w+)?(?:/\d+)?/?$")
_ACTION_FIELD = re.compile(rf"""(?:^|[?&"])(?:action|op|cmd|method|wc ajax)"?[=:] ?"?(?:[a-z]+ )?(?:{_COMMAND})\b""")
_MUTATION = re.compile(rb'"query"\s*:\s*"(?:\s|\\[nrt])*mutation\b|^\s*mutation\b')
_BEACON = re.compile(
    r"/(?:collect|beacons?|track(?:ing|er)?|analytics|telemetry|rum|pixel|ping|hit|log|page ?views?|impressions?"
    r"|envelope|matomo|piwik|api/event|csp report|(?:cookie ?)?consents?(?: ?\w+)?)(?:\.(?:php|gif|png))?/?$"
)
_EVENT = re.compile(rb'(?:^|[&"])(?:event|type|name|n|t)"?[=:] ?"?(?:page_?view|impression|heartbeat)\b', re.I)
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])|[-_]")
_READ = 4096


def is_beacon(url: str, body: bytes | None = None) -> bool:
    """Whether a request that a script has made only reports on the visit. One by GET does that in its query."""
    if body is None and "?" not in url:
        return False
    return bool(_BEACON.search(_words(urls.path(url))) or _EVENT.search((body or b"")[:_READ]))


def acts(method: str, url: str, body: bytes) -> bool:
    """Whether a request other than a GET shows signs of changing something. Only a POST may just ask for data."""
    if method != "POST" or account.is_sign_out(url, signed_in=True) or _MUTATION.search(body):
        return True
    fields = (url.partition("?")[2], body[:_READ].decode(errors="replace"))
    return bool(_ACTS.search(_words(urls.path(url))) or any(_ACTION_FIELD.search(_words(each)) for each in fields))


def _words(written: str) -> str:
    return _CAMEL_CASE.sub(" ", unquote_plus(written)).lower()
