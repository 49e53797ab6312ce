"""The default text model, which depends on a collection's languages. No small model is the best both ways."""

import sqlite3

from pigcrawl.search import passages
from pigcrawl.search.query.languages import DEFAULT

ENGLISH = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

# The English model is chosen unless this share of the sampled texts is in another language.
_FOREIGN_SHARE = 0.1
_SAMPLES, _CHARACTERS = 500, 1000


def for_collection(index: sqlite3.Connection) -> str:
    """The model for the documents' own texts, or if there are none, for the words around its files."""
    for which in ("passages.id % 2", "true"):
        [(count,)] = index.execute(f"SELECT count(*) FROM passages WHERE {which}")
        # Evenly spaced, since each crawl's passages lie together.
        numbered = f"SELECT id, row_number() OVER (ORDER BY id) AS number FROM passages WHERE {which}"
        some = index.execute(f"SELECT id FROM ({numbered}) WHERE (number - 1) % {count // _SAMPLES + 1} = 0").fetchall()
        texts = (passages.read(index, id) for (id,) in some)
        rows = [(text.language, text.title + text.body[:_CHARACTERS]) for text in texts]
        if rows:
            return MULTILINGUAL if sum(_is_foreign(*row) for row in rows) / len(rows) >= _FOREIGN_SHARE else ENGLISH
    return ENGLISH


def _is_foreign(language: str, text: str) -> bool:
    # A language without a stemmer, such as Chinese, is indexed as English. Its letters give it away.
    letters = list(filter(str.isalpha, text))
    return language != DEFAULT or sum(not letter.isascii() for letter in letters) > len(letters) / 5
