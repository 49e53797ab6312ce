"""All that pigcrawl knows about common software. `software.py` explains the fields.

A URL that a rule wrongly calls machinery is lost, so each rule names only what is sure to restate other pages.
"""

from pigcrawl.extract.html.roles.known_software.blogs import BLOGS
from pigcrawl.extract.html.roles.known_software.forges import FORGES
from pigcrawl.extract.html.roles.known_software.forums import FORUMS
from pigcrawl.extract.html.roles.known_software.repository_viewers import REPOSITORY_VIEWERS
from pigcrawl.extract.html.roles.known_software.wikis import WIKIS

KNOWN = (*WIKIS, *BLOGS, *FORUMS, *REPOSITORY_VIEWERS, *FORGES)
