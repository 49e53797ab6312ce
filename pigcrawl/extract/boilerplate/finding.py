"""The one step that finds a page's content. Main text, Markdown, chapters and passages are all written from it."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pigcrawl.extract.boilerplate import narrowing, pruning, repetition, trimming
from pigcrawl.extract.boilerplate.boxes import Box, measured, release
from pigcrawl.extract.boilerplate.hiding import Linked
from pigcrawl.extract.boilerplate.unseen import remove_unseen


def content_of(tree: LexborHTMLParser, repeated: repetition.Repeated, linked: Linked) -> LexborNode | None:
    """The element that holds the content, with the boilerplate removed from it. This changes the tree."""
    remove_unseen(tree, linked)
    if not tree.body:
        return None
    boxes = list((body := measured(tree.body)).walk())
    repetition.mark(boxes, repeated)
    pruning.prune(tree, boxes)
    repetition.drop_repeated(body)
    root, title = narrowing.narrow(tree, body)
    trimming.trim(tree, root, title)
    _remove_dropped(boxes)
    if first := root.node.first_child:
        for box in narrowing.lead_outside(root, title):
            first.insert_before(box.node)
    for notes in narrowing.notes_outside(tree, root):
        root.node.insert_child(notes)
    release(boxes)
    return root.node


def remove_marked(tree: LexborHTMLParser, linked: Linked) -> None:
    """Remove only what the markup calls boilerplate, for a caller that would rather keep too much."""
    remove_unseen(tree, linked)
    if tree.body:
        pruning.prune(tree, boxes := list(measured(tree.body).walk()))
        _remove_dropped(boxes)
        release(boxes)


def _remove_dropped(boxes: list[Box]) -> None:
    for box in boxes:
        if box.is_dropped:
            box.node.decompose(recursive=False)
