"""Closing what a press has laid over the page."""

from pigcrawl.browser.tab import Tab

#: For JavaScript: the label of a control that closes something.
CLOSE = (
    r"close\b.*|dismiss.*|schlie(?:ß|ss)en|fermer|cerrar|fechar|chiudi|sluiten|zamknij|закрыть|閉じる|关闭|닫기|[x×✕✖]"
)

# The element in the middle of the window, if the last press was not within it and it floats over the page.
_OVERLAY = """pig => {
    const pressed = pig.lastPressed(), top = document.elementFromPoint(innerWidth / 2, innerHeight / 2);
    const overlay = pig.lineage(top).findLast(pig.isOverlay);
    return overlay && pig.isShown(overlay) && !overlay.contains(pressed) && !overlay.querySelector("main") ? overlay : null;
}"""
_CLOSE = f"""(pig, labels) => {{
    const overlay = ({_OVERLAY})(pig), pressed = pig.lastPressed();
    const within = which => pig.controls(which).find(each => overlay?.contains(each));
    const control = within({{selector: "button, a, span, div", labels}}) ?? within({{selector: "[class*=close i]"}});
    if (overlay) (control ?? (pressed?.ariaExpanded === "true" ? pressed : overlay)).click();
    return Boolean(overlay);
}}"""
_HIDE = f"pig => ({_OVERLAY})(pig)?.style.setProperty('display', 'none', 'important')"


async def close_overlay(tab: Tab) -> None:
    """Try Escape, and then its own control. If it is still there, hide it."""
    if await tab.run(f"pig => Boolean(({_OVERLAY})(pig))"):
        await tab.call("begin")
        await tab.page.keyboard.press("Escape")
        await tab.settle()
        if await tab.run(_CLOSE, CLOSE):
            await tab.settle()
            await tab.run(_HIDE)
