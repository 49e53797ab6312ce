"""The JavaScript that is run in a page in a browser."""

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

#: Whether the page shows nothing yet, or says that it is loading.
IS_EMPTY = """(() => {
    const text = document.body?.innerText ?? "";
    return /^\\W*loading\\W*$/im.test(text) || (text.length < 300 && /^.{1,25}(…|\\.\\.\\.)$/m.test(text))
        || !(text.trim() || document.querySelector("a[href], img, canvas"));
})()"""

#: Let what loads or shows only when it comes into view do so, down to a height.
WAKE = """async most => {
    const frame = () => new Promise(requestAnimationFrame);
    document.querySelectorAll("[loading=lazy]").forEach(element => element.loading = "eager");
    if (document.scripts.length && document.documentElement.scrollHeight > innerHeight) {
        for (let top = 0; top < Math.min(most, document.documentElement.scrollHeight); top += innerHeight) {
            scrollTo({top, behavior: "instant"});
            await frame().then(frame);
        }
        scrollTo({top: 0, behavior: "instant"});
    }
    const frames = [...document.querySelectorAll("iframe[loading=eager]")];
    const loads = [
        ...[...document.images].map(picture => picture.decode()),
        ...frames.map(each => new Promise(done => { each.onload = done; setTimeout(done, 500); })),
    ];
    await Promise.race([Promise.allSettled(loads), new Promise(done => setTimeout(done, 3000))]);
}"""

#: The page as HTML that looks the same with no script: with the rules that scripts have added, and its shadow trees.
SNAPSHOT = """address => {
    const roots = [];
    const rules = sheet => [...sheet.cssRules].map(rule => rule.cssText).join("\\n").replaceAll("</", "<\\\\/");
    const freeze = root => {
        root.querySelectorAll("script:not([type*=json]), noscript, meta[charset], meta[http-equiv]")
            .forEach(element => element.remove());
        for (const style of root.querySelectorAll("style")) {
            const written = new CSSStyleSheet();
            written.replaceSync(style.textContent);
            const added = [...style.sheet?.cssRules ?? []].filter(rule => !rule.href).length > written.cssRules.length;
            if (added) style.textContent = rules(style.sheet);
        }
        for (const drawn of root.querySelectorAll("canvas, img[src^='blob:']")) {
            try {
                const [width, height] = [drawn.naturalWidth ?? drawn.width, drawn.naturalHeight ?? drawn.height];
                const copy = Object.assign(document.createElement("canvas"), {width, height});
                copy.getContext("2d").drawImage(drawn, 0, 0);
                if (drawn.src) drawn.src = copy.toDataURL();
                else drawn.style.background = `url(${copy.toDataURL()}) 0 0 / 100% 100%`;
            } catch {
                // It is empty, or has another site's picture in it.
            }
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
    if (location.href.split("#")[0] !== address) {
        document.head?.prepend(Object.assign(document.createElement("base"), {href: document.baseURI}));
    }
    if (roots.length) {
        // With no script, no custom element is ever defined.
        document.head?.insertAdjacentHTML("beforeend", "<style>:root :not(:defined) { visibility: inherit }</style>");
    }
    document.head?.insertAdjacentHTML("afterbegin", '<meta charset="utf-8">');
    const inside = page.getHTML?.({shadowRoots: roots}) ?? page.innerHTML;
    const html = page.cloneNode().outerHTML.replace(/<\\/html>$/, "") + inside + "</html>";
    return (document.compatMode === "CSS1Compat" ? "<!DOCTYPE html>" : "") + html;
}"""
