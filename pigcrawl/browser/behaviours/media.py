"""Starting video and audio, so that their players name the files."""

from pigcrawl.browser.behaviours.base import Pressing
from pigcrawl.browser.tab import Tab


class Media(Pressing):
    """The behaviour that plays each `<video>` and `<audio>`, and presses the play buttons of other players."""

    name = "media"
    selector = "button, a, [role=button], div, span"
    labels = (
        r"(?:play|listen|abspielen|lire la vidéo|écouter|reproducir|reproduzir|riproduci|afspelen)(?: .{0,50})?"
        r"|再生|播放|[▶►]"
    )
    # A player that gets nothing to play shows an error message.
    keep = "nothing"
    patience = 5

    async def step(self, tab: Tab) -> bool:
        return bool(await tab.call("play")) or await super().step(tab)
