"""The JavaScript that is run in a page that is being rendered."""

#: Scroll a screen further, also within a page's own scrolling pane. Returns whether anything moved.
SCROLL = """() => {
    const panes = [...document.querySelectorAll("body, main, div, section")].filter(pane =>
        pane.clientHeight > innerHeight / 2 && pane.scrollHeight > pane.clientHeight + 1);
    return [document.scrollingElement, ...panes].filter(pane => {
        const before = pane.scrollTop;
        pane.scrollBy({top: innerHeight * 0.9, behavior: "instant"});
        return pane.scrollTop > before;
    }).length > 0;
}"""

#: Changes when the page does.
SIZE = "document.querySelectorAll('*').length + ' ' + document.documentElement.textContent.length"

IS_EMPTY = """document.querySelectorAll("a[href], img, canvas").length === 0
    && /^\\W*(loading.{0,20})?$/is.test(document.body?.innerText ?? "")"""

#: The page as HTML that looks the same with no script: with the rules that scripts have added, and its shadow trees.
SNAPSHOT = """() => {
    const roots = [];
    const rules = sheet => [...sheet.cssRules].map(rule => rule.cssText).join("\\n").replaceAll("</", "<\\\\/");
    const freeze = root => {
        root.querySelectorAll("script:not([type*=json]), noscript, meta[charset], meta[http-equiv]")
            .forEach(element => element.remove());
        for (const style of root.querySelectorAll("style")) {
            if (style.sheet && !style.textContent.trim()) style.textContent = rules(style.sheet);
        }
        for (const sheet of root.adoptedStyleSheets ?? []) {
            (root.head ?? root).append(Object.assign(document.createElement("style"), {textContent: rules(sheet)}));
        }
        for (const element of root.querySelectorAll("*")) {
            if (element.shadowRoot) {
                roots.push(element.shadowRoot);
                freeze(element.shadowRoot);
            }
        }
    };
    freeze(document);
    const page = document.documentElement;
    document.head?.insertAdjacentHTML("afterbegin", '<meta charset="utf-8">');
    const inside = page.getHTML?.({shadowRoots: roots}) ?? page.innerHTML;
    const html = page.cloneNode().outerHTML.replace(/<\\/html>$/, "") + inside + "</html>";
    return (document.compatMode === "CSS1Compat" ? "<!DOCTYPE html>" : "") + html;
}"""
