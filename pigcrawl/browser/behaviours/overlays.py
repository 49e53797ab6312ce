"""Closing what a press has laid over the page."""

from pigcrawl.browser.tab import Tab

#: For JavaScript: the label of a control that closes something.
CLOSE = (
    r"close\b.*|dismiss.*|schlie(?:ß|ss)en|fermer|cerrar|fechar|chiudi|sluiten|zamknij|закрыть|閉じる|关闭|닫기|[x×✕✖]"
)


async def close_overlay(tab: Tab) -> None:
    """Try Escape, and then its own control. If it is still there, hide it."""
    if await tab.call("hasOverlay"):
        await tab.call("begin")
        await tab.page.keyboard.press("Escape")
        await tab.settle()
        if await tab.call("closeOverlay", CLOSE):
            await tab.settle()
            await tab.call("hideOverlay")
