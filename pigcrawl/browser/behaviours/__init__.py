"""What a visit does on a page to make it show everything. `PIGCRAWL_BEHAVIOURS` adds to these."""

#: By their paths, in the order in which they get a turn. What replaces content comes after what adds to it.
BEHAVIOURS = {
    "pigcrawl.browser.behaviours.consent.Consent": 100,
    "pigcrawl.browser.behaviours.scroll.Scroll": 200,
    "pigcrawl.browser.behaviours.accordions.Accordions": 300,
    "pigcrawl.browser.behaviours.more.More": 400,
    "pigcrawl.browser.behaviours.lightbox.Lightbox": 500,
    "pigcrawl.browser.behaviours.accordions.Dialogs": 550,
    "pigcrawl.browser.behaviours.media.Media": 600,
    "pigcrawl.browser.behaviours.more.Next": 650,
    "pigcrawl.browser.behaviours.more.Numbers": 660,
    "pigcrawl.browser.behaviours.carousel.Carousel": 700,
    "pigcrawl.browser.behaviours.tabs.Tabs": 800,
    "pigcrawl.browser.behaviours.menus.Menus": 900,
}
