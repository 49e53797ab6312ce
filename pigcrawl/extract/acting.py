"""Recognises what acts for the user, such as deleting, buying, voting, subscribing and signing out, by its words.

It errs towards an action, so it is only for what a crawl may well leave alone: controls, and not plain links.
"""

import re
from urllib.parse import unquote

_WORD_START = re.compile(r"(?<=[a-z\d])(?=[A-Z])|[\W_]+")
# The browser uses these patterns too, so they must also be valid in JavaScript.
#: Words that are an action wherever they are, and the same in the languages that have no spaces.
ACTIONS = (
    r"del|delete\w*|remove|destroy|erase|purge|trash|buy(?:now)?|purchase|check ?out|(?:addto|shopping)?(?:cart|basket)"
    r"|wish ?list|(?:up|down)?vote(?:up|down)?|(?:un)?subscribe|unsub|unfollow|unlike|dislike|opt ?(?:in|out)"
    r"|(?:log|sign)(?: me)? ?(?:out|off)|deactivate|revoke|add to|order now|place order|mark (?:all |as )*read"
    r"|report (?:this|abuse|post|comment|spam)"
    r"|löschen|loeschen|entfernen|kaufen|bestellen|warenkorb|abstimmen|abonnieren|abmelden|ausloggen"
    r"|supprimer|acheter|panier|voter|(?:dés|des)?abonner|d[ée]connexion|déconnecter"
    r"|eliminar|borrar|excluir|comprar|carrito|carrinho|votar|suscribir\w*|cerrar sesión|elimina|acquista|carrello|vota"
    r"|verwijder\w*|kopen|winkelwagen|abonneren|uitloggen|usuń|wyloguj"
    r"|удалить|купить|корзину|голосовать|подписаться|отписаться|выйти"
)
UNSPACED_ACTIONS = "削除|購入|カート|投票|購読|ログアウト|删除|购买|购物车|订阅|退出|삭제|구매|구독|로그아웃"
#: Words that are one only at the start of a label, or of a part of a URL.
COMMANDS = (
    r"add|like|follow|flag|rate|pay|bid|donate|cancel|confirm|approve|reject|accept|decline|join|leave|save|send"
    r"|submit|publish|block|ban|reset|clear|enable|disable|toggle|favou?rite|share|set\w*pref\w*"
    r"|(?:ab)?senden|envoyer|enviar|invia|versturen|отправить"
)
_ACTION, _COMMAND = re.compile(rf"\b(?:{ACTIONS})\b|{UNSPACED_ACTIONS}"), re.compile(rf"(?:{COMMANDS})\b")
# Calls that change only the page itself.
_HARMLESS = re.compile(r"\.remove(?:[A-Z]\w*)?\s*\(")


def names_action(names: str) -> bool:
    """Whether some code, or an element's classes, name an action anywhere."""
    return bool(_ACTION.search(words(_HARMLESS.sub(" ", names))))


def is_command(label: str) -> bool:
    """Whether a control's label says that it acts."""
    said = words(label)
    return bool(_COMMAND.match(said) or _ACTION.search(said))


def is_command_url(written: str) -> bool:
    """Whether a part of a URL's path or query says that it acts."""
    local = re.sub(r"^(?:https?:)?//[^/?#]*", "", written)
    return any(map(is_command, re.split(r"[/?&;=#]", unquote(local))))


def words(names: str) -> str:
    """The words in lower case, with a space wherever code would have a capital or a sign between two."""
    return _WORD_START.sub(" ", names).strip().lower()
