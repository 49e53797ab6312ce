"""Recognises what acts for the user, such as deleting, buying, voting, subscribing and signing out, by its words.

It errs towards an action, so it is only for what a crawl may well leave alone: controls, and not plain links.
"""

import re
from urllib.parse import unquote

_WORD_START = re.compile(r"(?<=[a-z\d])(?=[A-Z])|[\W_]+")
# These are an action wherever they are.
_ACTION = re.compile(
    r"\b(?:del|delete\w*|remove|destroy|erase|purge|trash|buy(?:now)?|purchase|check ?out"
    r"|(?:addto|shopping)?(?:cart|basket)"
    r"|wish ?list|(?:up|down)?vote(?:up|down)?|(?:un)?subscribe|unsub|unfollow|unlike|dislike|opt ?(?:in|out)"
    r"|(?:log|sign)(?: me)? ?(?:out|off)|deactivate|revoke|add to|order now|mark (?:all |as )*read"
    r"|report (?:this|abuse|post|comment|spam)"
    r"|löschen|loeschen|entfernen|kaufen|bestellen|warenkorb|abstimmen|abonnieren|abmelden|ausloggen"
    r"|supprimer|acheter|panier|voter|(?:dés|des)?abonner|d[ée]connexion|déconnecter"
    r"|eliminar|borrar|excluir|comprar|carrito|votar|suscribir\w*|cerrar sesión|elimina|acquista|carrello|vota"
    r"|verwijder\w*|kopen|winkelwagen|abonneren|uitloggen|usuń|wyloguj"
    r"|удалить|купить|корзину|голосовать|подписаться|отписаться|выйти)\b"
    r"|削除|購入|カート|投票|購読|ログアウト|删除|购买|购物车|订阅|退出|삭제|구매|구독|로그아웃"
)
# These are one only at the start of a label, or of a part of a URL.
_COMMAND = re.compile(
    r"(?:add|like|follow|flag|rate|pay|bid|donate|cancel|confirm|approve|reject|accept|decline|join|leave|save|send"
    r"|submit|publish|block|ban|reset|clear|enable|disable|toggle|favou?rite|share|set\w*pref\w*)\b"
)
# Calls that change only the page itself.
_HARMLESS = re.compile(r"\.remove(?:[A-Z]\w*)?\s*\(")


def names_action(names: str) -> bool:
    """Whether some code, or an element's classes, name an action anywhere."""
    return bool(_ACTION.search(_words(_HARMLESS.sub(" ", names))))


def is_command(label: str) -> bool:
    """Whether a control's label says that it acts."""
    words = _words(label)
    return bool(_COMMAND.match(words) or _ACTION.search(words))


def is_command_url(written: str) -> bool:
    """Whether a part of a URL's path or query says that it acts."""
    local = re.sub(r"^(?:https?:)?//[^/?#]*", "", written)
    return any(map(is_command, re.split(r"[/?&;=#]", unquote(local))))


def _words(names: str) -> str:
    return _WORD_START.sub(" ", names).strip().lower()
