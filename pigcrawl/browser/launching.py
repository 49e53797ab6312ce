"""Finding a browser without starting anything, and the options that cut it off from the network."""

import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from pigcrawl.errors import ArgumentError

KINDS = ("chromium", "firefox", "webkit")

_CHROMIUMS = (
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
)

# Chromium takes only the last such list, so this repeats those of Playwright's that matter here. The address bar's
# pop-ups are pages of their own, which nearly double the cost of a new context.
_UNWANTED_FEATURES = (
    *("HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable", "AvoidUnnecessaryBeforeUnloadCheckSync", "PaintHolding"),
    *("AvoidCorsURLLoaderRestartOnRedirect", "MediaRouter", "OptimizationHints", "LensOverlay", "AimEnabled"),
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "SpareRendererForSitePerProcess", "RenderDocument"),
)


class Browser(NamedTuple):
    """An installed browser."""

    kind: str
    #: The program, or the folder that Playwright has it in.
    place: Path

    def launch_options(self) -> dict[str, Any]:
        """Playwright gives us a page's requests. Any that slips past goes to a proxy that does not exist."""
        options: dict[str, Any] = {"proxy": {"server": "http://proxy.invalid", "bypass": "<-loopback>"}}
        # The crawl handles these signals itself.
        options |= dict.fromkeys(("handle_sigint", "handle_sigterm", "handle_sighup"), False)
        if self.kind == "chromium":
            options["args"] = [
                "--host-resolver-rules=MAP * ~NOTFOUND",
                # With no toolbar to draw, a page takes a tenth less time.
                "--kiosk",
                "--disable-gpu-compositing",
                # A screenshot draws the whole page at once, and large tiles do that with less overhead.
                *("--default-tile-width=1280", "--default-tile-height=1024"),
                f"--disable-features={','.join(_UNWANTED_FEATURES)}",
                "--webrtc-ip-handling-policy=disable_non_proxied_udp",
                "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
            ]
            # Playwright turns the sandbox off unless asked, and Chromium cannot have one as root.
            options["chromium_sandbox"] = os.geteuid() != 0
        elif self.kind == "firefox":
            preferences = {"media.peerconnection.enabled": False, "network.proxy.allow_hijacking_localhost": True}
            options["firefox_user_prefs"] = preferences
        return options | ({} if self.place.is_dir() else {"executable_path": str(self.place)})


def installed(kind: str) -> Browser | None:
    """Find a browser. Playwright can drive any Chromium, but only its own builds of the others."""
    if kind == "chromium" and (program := next(filter(None, map(shutil.which, _CHROMIUMS)), None)):
        return Browser(kind, Path(program))
    caches = (
        Path.home() / "Library/Caches" if sys.platform == "darwin" else os.environ.get("XDG_CACHE_HOME", "~/.cache")
    )
    folder = Path(os.environ.get("PLAYWRIGHT_BROWSERS_PATH") or Path(caches, "ms-playwright")).expanduser()
    builds = sorted(folder.glob(f"{kind}*/INSTALLATION_COMPLETE"))
    return Browser(kind, builds[-1].parent) if builds else None


def choose(setting: str | None) -> Browser | str:
    """The browser that `PIGCRAWL_BROWSER` names, or else words on how to install it. Raises ArgumentError."""
    wanted = setting or os.environ.get("PIGCRAWL_BROWSER") or "chromium"
    if wanted in KINDS:
        return installed(wanted) or f"{wanted} is not installed: {installation(wanted)}"
    if program := shutil.which(wanted):
        return Browser("chromium", Path(program))
    raise ArgumentError(f"wrong PIGCRAWL_BROWSER {wanted!r}: give {', '.join(KINDS)} or the path of a Chromium")


class Availability:
    """The browser of one crawl, if it has one. The first time that one is missed, `note` is told why."""

    def __init__(self, setting: str | None, note: Callable[[str], None]) -> None:
        self._choice: Browser | str | None = choose(setting)
        self._note = note

    @property
    def is_present(self) -> bool:
        return isinstance(self._choice, Browser)

    def browser(self) -> Browser | None:
        if isinstance(self._choice, str):
            self.lose(self._choice)
        return self._choice if isinstance(self._choice, Browser) else None

    def lose(self, why: str) -> None:
        self._choice = None
        self._note(f"The crawl had no browser for screenshots or JavaScript, because {why}.")


def installation(kind: str) -> str:
    own = f"playwright install {kind}"
    return f"sudo apt-get install chromium, or {own}" if kind == "chromium" and sys.platform == "linux" else own


def context_options(viewport: str) -> dict[str, Any]:
    width, height = map(int, viewport.split("x"))
    # A service worker's requests would not come to us.
    return {"viewport": {"width": width, "height": height}, "service_workers": "block", "accept_downloads": False}


def failure(error: Exception) -> str:
    """Playwright's message, on one line."""
    if "No usable sandbox" in str(error) or "sandboxing failed" in str(error):
        return "the system does not let it have a sandbox; allow user namespaces, or install the system's own Chromium"
    return str(error).strip().partition("\n")[0][:200]
