"""Dismissing a cookie banner."""

from pigcrawl.browser.behaviours.base import Behaviour, Stage
from pigcrawl.browser.behaviours.overlays import CLOSE
from pigcrawl.browser.tab import Tab
from pigcrawl.extract.html import consent

_WORDS = {
    "about": consent.ABOUT,
    "named": (
        r"cookies?.?(?:ban|bar|noti|law|m[es]|warn|pop|modal|dialog|alert|info|hin|discl|sett|pref|wall|box|over|choice"
        r"|polic|accept|contain|wrap|layer|compl)|consent|gdpr|onetrust|cybot|didomi|usercentrics|sp_message|qc-cmp"
        r"|cmpbox|truste| cc-window"
    ),
    "refuse": (
        r"(?:i )?(?:reject|decline|refuse|deny|disagree|do not (?:accept|agree|consent)|no,? thanks).*"
        r"|continue without.*|.*(?:necessary|essential|required)(?: cookies)?(?: only)?|.*ablehnen"
        r"|nur (?:notwendige|essen[tz]ielle|erforderliche).*|.*refuser?.*|continuer sans.*|rechazar.*"
        r"|s[oó]lo (?:las )?necesari.*|rejeitar.*|recusar.*|rifiuta.*|.*weigeren|alleen noodzakelijk.*|odrzuć.*"
        r"|avvisa.*|afvis.*|hylkää.*|odmítnout.*|reddet|отклонить.*|.*拒否.*|.*拒绝.*|.*거부"
    ),
    "close": CLOSE,
    "accept": (
        r"ok(?:ay)?\b.*|got it|(?:i )?(?:accept|agree|allow|understand).*|.*akzeptieren|.*zustimmen|(?:ein)?verstanden"
        r"|.*accepter?.*|j.ai compris|aceptar.*|entendido|aceitar.*|accett.*|akkoord|akceptuj.*|принять.*|понятно"
        r"|.*同意.*|.*동의"
    ),
}


class Consent(Behaviour):
    """The behaviour that refuses cookies where that is offered, and takes the banner out of the page."""

    name = "consent"
    stage = Stage.LOOK
    prepares = True
    patience = 3

    async def step(self, tab: Tab) -> bool:
        if (text := await tab.call("answerBanner", _WORDS)) is None:
            return False
        # The page may reload itself now.
        tab.dismissed += f" {text}"
        await tab.settle()
        tab.dismissed += f" {await tab.call('removeBanner', _WORDS)}"
        return True
