"""Dismissing a cookie banner."""

from pigcrawl.browser.behaviours.base import Behaviour, Stage
from pigcrawl.browser.behaviours.overlays import CLOSE
from pigcrawl.browser.tab import Tab

_WORDS = {
    "about": r"cookie|consent|einwilligung|consentement|consentimiento|ciasteczk|evästee|çerez|куки|クッキー|쿠키",
    "named": "cookie|consent|gdpr|onetrust|cybot|didomi|usercentrics|sp_message|qc-cmp|cmpbox|truste|^cc-(?:window|banner)",
    "refuse": (
        r"(?:i )?(?:reject|decline|refuse|deny|disagree|do not (?:accept|agree|consent)|no,? thanks).*|continue without.*"
        r"|.*(?:necessary|essential|required)(?: cookies)?(?: only)?|.*ablehnen|nur (?:notwendige|essen[tz]ielle|erforderliche).*"
        r"|.*refuser?.*|continuer sans.*|rechazar.*|s[oó]lo (?:las )?necesari.*|rejeitar.*|recusar.*|rifiuta.*|.*weigeren"
        r"|alleen noodzakelijk.*|odrzuć.*|avvisa.*|afvis.*|hylkää.*|odmítnout.*|reddet|отклонить.*|.*拒否.*|.*拒绝.*|.*거부"
    ),
    "close": CLOSE,
    "accept": (
        r"ok(?:ay)?\b.*|got it|(?:i )?(?:accept|agree|allow|understand).*|.*akzeptieren|.*zustimmen|verstanden|einverstanden"
        r"|.*accepter?.*|j.ai compris|aceptar.*|entendido|aceitar.*|accett.*|akkoord|akceptuj.*|принять.*|понятно|.*同意.*|.*동의"
    ),
}

# A banner is what speaks of cookies around a control that answers it, and floats over the page or is named for that.
_ANSWER = r"""(pig, words) => {
    const [about, named] = [words.about, words.named].map(each => new RegExp(each, "iu"));
    const isNamed = each => named.test(`${each.id} ${each.getAttribute("class")}`);
    const floats = each => pig.isOverlay(each) || getComputedStyle(each).position === "sticky";
    const textOf = each => each.textContent + (each.shadowRoot?.textContent ?? "");
    const isBanner = each => !each.matches("html, body, main, :has(main, article)") && about.test(textOf(each))
        && (floats(each) || (isNamed(each) && (each.innerText?.length < 600 || [...each.children].some(floats))));
    const selector = "button, a, input[type=button], input[type=submit], [role=button]";
    const saying = name => {
        const says = new RegExp(`^[^\\p{L}]*(?:${words[name]})[^\\p{L}]*$`, "iu");
        return pig.all(selector).filter(each => each.textContent.length < 200 && says.test(pig.labelOf(each)) && each.checkVisibility());
    };
    if (!about.test(document.body?.textContent) && !pig.all(":not(:defined), iframe, [id*=usercentrics]").length) return false;
    pig.banners = pig.all("iframe").filter(frame => named.test(`${frame.id} ${frame.title}`) && pig.lineage(frame).some(floats))
        .map(frame => pig.lineage(frame).findLast(floats));
    for (const name of ["refuse", "close", "accept"]) {
        for (const control of saying(name)) {
            const banner = pig.lineage(control).findLast(isBanner);
            if (!banner) continue;
            pig.prepare({keep: "dropped"});
            pig.banners.push(pig.mark(banner));
            // Only a mere notice is accepted. Where there are settings, the banner is just taken away.
            const isChoice = name === "accept" && banner.querySelectorAll("button, [role=button]").length > 1;
            const leaves = control.form && control.type !== "button" || /^(?!#|javascript:)./i.test(control.getAttribute("href") ?? "");
            if (!isChoice && !leaves && !/subscri|pay|abonn|€|\$/i.test(pig.labelOf(control))) control.click();
            return true;
        }
    }
    return pig.banners.length > 0;
}"""
# Remove the banner, its hidden settings, the veil behind it, and its lock on scrolling. Returns their text.
_REMOVE = r"""(pig, words) => {
    const [about, named] = [words.about, words.named].map(each => new RegExp(each, "iu"));
    const isVeil = each => pig.isOverlay(each) && !each.textContent.trim() && !each.querySelector("img, canvas, video, iframe")
        && each.offsetWidth >= 0.9 * innerWidth && each.offsetHeight >= 0.9 * innerHeight;
    const isRest = each => named.test(`${each.id} ${each.className}`) && !each.checkVisibility() && about.test(each.textContent);
    const middle = pig.lineage(document.elementFromPoint(innerWidth / 2, innerHeight / 2));
    const gone = [...pig.banners, ...pig.all("div, section, aside, dialog").filter(isRest), ...middle.filter(isVeil)];
    for (const each of [document.documentElement, document.body]) {
        const isLocked = getComputedStyle(each).overflowY === "hidden" && each.scrollHeight > innerHeight;
        if (isLocked) each.style.setProperty("overflow", "visible", "important");
    }
    return gone.map(pig.dismiss).join(" ");
}"""


class Consent(Behaviour):
    """The behaviour that refuses cookies where that is offered, and takes the banner out of the page."""

    name = "consent"
    stage = Stage.LOOK
    prepares = True
    patience = 3

    async def step(self, tab: Tab) -> bool:
        if not await tab.run(_ANSWER, _WORDS):
            return False
        # The page may reload itself now.
        tab.dismissed += await tab.run("pig => pig.banners.map(banner => banner.textContent).join(' ')") + " "
        await tab.settle()
        tab.dismissed += await tab.run(_REMOVE, _WORDS)
        return True
