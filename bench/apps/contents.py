"""The made-up content of each site. Every piece of text has a word of its own, and every file has bytes of its own."""

import json
import random

from PIL import Image, ImageDraw


class Content:
    """Writes into a site's public folder, and remembers what a whole copy of the site must hold."""

    def __init__(self, folder):
        self.folder, self.random = folder, random.Random(1)
        #: The address of the page that shows each word, and of each file, relative to the site's root.
        self.words, self.files = {}, []

    def text(self, page, what):
        word = "".join(self.random.choice("bdfgklmnprtvz") + self.random.choice("aiou") for _ in range(5))
        self.words[word] = page
        return f"The {what} is known here as {word}."

    def write(self, name, text):
        self._path(name).write_text(text)

    def data(self, name, value):
        self.write(f"data/{name}.json", json.dumps(value))

    def picture(self, name, size=(400, 300), suffix="png"):
        name = f"files/{name}.{suffix}"
        image = Image.frombytes("RGB", (4, 3), self.random.randbytes(36)).resize(size, Image.Resampling.NEAREST)
        ImageDraw.Draw(image).text((10, 10), name)
        image.save(self._path(name))
        self.files.append(name)
        return name

    def document(self, name):
        return self.picture(name, suffix="pdf")

    def _path(self, name):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path


def vue(content):
    """Hash routes that load lazily, behind a consent dialog. Slides, tabs and rows exist only while they are shown."""
    text, picture = content.text, content.picture
    home = {
        "text": text("", "bank"),
        "slides": [{"text": text("", f"slide {n}"), "picture": picture(f"slide-{n}")} for n in range(5)],
        "answers": [text("", f"answer {n}") for n in range(3)],
        "hours": text("", "timetable"),
    }
    content.data("home", home)
    for n in range(3):
        content.data(f"plants-{n}", {"ids": [2 * n, 2 * n + 1], "next": f"plants-{n + 1}" if n < 2 else None})
    for n in range(6):
        page = f"#/plants/{n}"
        tabs = {name: text(page, name.lower()) for name in ("Sowing", "Care", "Harvest")}
        content.data(f"plant-{n}", {"text": text(page, "plant"), "tabs": tabs, "sheet": content.document(f"sheet-{n}")})
    photos = [
        {"text": text("#/gallery", "photo"), "small": picture(f"s{n}", (200, 150)), "full": picture(n, (1200, 900))}
        for n in range(4)
    ]
    content.data("gallery", photos)
    content.data("ledger", [{"id": n, "text": text("#/ledger", f"row {n}")} for n in range(60)])


def mkdocs(content):
    """Whole pages behind a consent dialog, with instant navigation, content tabs and collapsed admonitions."""
    for name in ("index", "clay", "glazes", "firing", "cooling", "repairs"):
        page = "" if name == "index" else f"{name}/"
        blocks = [
            f"# {name.title()}",
            content.text(page, "chapter"),
            *(f'=== "{fuel}"\n\n    {content.text(page, f"{fuel} kiln")}' for fuel in ("Gas", "Wood", "Electric")),
            f'??? note "A caution"\n\n    {content.text(page, "caution")} [Checklist]({content.document(name)})',
            f"![A drawing]({content.picture(name)})",
        ]
        content.write(f"{name}.md", "\n\n".join(blocks))


def nextjs(content):
    """Pages that arrive drawn, but without their closed tabs and accordions, and a list that a button turns."""
    notes = []
    for n in range(7):
        page = f"notes/{n}/"
        note = {"slug": str(n), "teaser": content.text("", f"teaser {n}"), "chart": "/" + content.picture(n)}
        note |= {part: content.text(page, part) for part in ("text", "ebb", "flood")}
        notes.append(note | {"remarks": [content.text(page, f"remark {m}") for m in range(2)]})
    content.data("notes", notes)


SITES = {"vue": vue, "mkdocs": mkdocs, "next": nextjs}
