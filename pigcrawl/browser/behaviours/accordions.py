"""Opening what is folded."""

from pigcrawl.browser.behaviours.base import Pressing

#: The places whose controls open menus, which must stay shut in the snapshot.
MENUS = (
    "nav, body > header, body > * > header, [role=banner], [role=navigation], [role=menubar],"
    "[class*=dropdown i], [class*=navbar i]:not(body)"
)


class Accordions(Pressing):
    """The behaviour that opens accordions, and `<details>` that a script fills."""

    name = "accordions"
    selector = (
        "[aria-expanded=false]:not(input, select, [role=combobox], [role=tab]),"
        "details:not([open], :has(> :not(summary, :empty))) > summary,"
        ":is([data-toggle=collapse], [data-bs-toggle=collapse], button.accordion, button.collapsible,"
        ":is([class*=accordion i], [class*=faq i]):is([class*=head i], [class*=title i], [class*=toggle i],"
        "[class*=question i])):not([aria-expanded], :has([aria-expanded]))"
    )
    outside = f"{MENUS}, dialog, [role=dialog], [aria-haspopup]:not([aria-haspopup=false])"
    keep = "hidden"
    most_steps = 1000


class Dialogs(Pressing):
    """The behaviour that opens each dialog of a page's content, and shuts it again."""

    name = "dialogs"
    selector = "[data-toggle=modal], [data-bs-toggle=modal], [aria-haspopup=dialog]:not(input, select, [role=combobox])"
    outside = f"{MENUS}, footer, aside, dialog, [role=dialog]"
    patience = 4
