"""Warning about the settings that have no effect on our spiders."""

import difflib
import logging

from scrapy.settings import Settings, default_settings

logger = logging.getLogger(__name__)

OURS = [
    f"PIGCRAWL_{name}"
    for name in (
        *("HOME", "DATABASE_URL", "VAULT_URL", "VAULT_DEPTH", "BROWSER", "RETRY_DELAYS", "MIN_FREE", "RETRY_JOB"),
        *("RESUME_JOB", "TICKET", "BEHAVIOURS", "CALM_LOG", "GC_FREEZE_ENABLED"),
        *(f"{pipeline}_ENABLED" for pipeline in ("DEDUP", "VAULT", "CATALOG", "INDEX", "SCREENSHOT")),
    )
]

_OWN_ORDER = "The job's frontier orders the requests; use the arguments `depth`, `include` and `exclude`."
_ALWAYS_FOLLOWED = "The crawl follows redirects within its scope; use the argument `exclude` to leave a target out."
#: What to use in place of each.
_INSTEAD = {
    "HTTPCACHE_ENABLED": "Run the same command again: it asks only for what has changed since the stored copy.",
    "JOBDIR": "Run the same command again: it resumes the job from the collection in PIGCRAWL_HOME.",
    "SCHEDULER": _OWN_ORDER,
    "SCHEDULER_PRIORITY_QUEUE": _OWN_ORDER,
    "DEPTH_PRIORITY": _OWN_ORDER,
    "DUPEFILTER_CLASS": "The job requests each URL once; override the spider's `follows` to leave more out.",
    "URLLENGTH_LIMIT": "Use the argument `exclude`, such as exclude=.{500}",
    "RETRY_HTTP_CODES": "408, 429 and 5xx are retried; use RETRY_TIMES, or `pigcrawl retry` for the rest.",
    "REDIRECT_ENABLED": _ALWAYS_FOLLOWED,
    "METAREFRESH_ENABLED": _ALWAYS_FOLLOWED,
    "ITEM_PROCESSOR": "Use an item pipeline.",
    "DOWNLOAD_HANDLERS": "The spiders have their own for http and https. Use a downloader middleware, or the argument"
    " `render` for JavaScript.",
}


def warn(settings: Settings) -> None:
    """Log one warning for each such setting. Call it before the add-on changes any."""
    for name, instead in _INSTEAD.items():
        if _is_changed(settings, name):
            logger.warning("%s has no effect on pigcrawl's crawls. %s", name, instead)
    for name in (name for name in map(str, settings) if name.upper().startswith("PIGCRAWL") and name not in OURS):
        guess = difflib.get_close_matches(name.upper(), OURS, n=1, cutoff=0.75)
        logger.warning(
            "%s is not a setting of pigcrawl's: %s",
            name,
            f"did you mean {guess[0]}?" if guess else "see docs/scrapy.md.",
        )


def _is_changed(settings: Settings, name: str) -> bool:
    default = getattr(default_settings, name, None)
    if name == "DOWNLOAD_HANDLERS":
        return any(settings.getdict(name).get(scheme) for scheme in ("http", "https"))
    return bool((settings.getbool(name) if isinstance(default, bool) else settings[name] or default) != default)
