// Turns the page into HTML that looks the same with no script. This changes the page, so it comes last.

const rulesOf = sheet => [...sheet.cssRules].map(rule => rule.cssText).join("\n").replaceAll("</", "<\\/");

/** Write into the markup what only scripts have told the browser. Returns the shadow roots within `root`. */
function freeze(root, streams) {
    root.querySelectorAll("script:not([type*=json]), noscript, meta[charset], meta[http-equiv]")
        .forEach(element => element.remove());
    for (const style of root.querySelectorAll("style")) {
        const written = new CSSStyleSheet();
        written.replaceSync(style.textContent);
        const added = [...style.sheet?.cssRules ?? []].filter(rule => !rule.href).length > written.cssRules.length;
        if (added) style.textContent = rulesOf(style.sheet);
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
    for (const player of root.querySelectorAll("video, audio")) {
        const isFed = player.src.startsWith("blob:") || !(player.src || player.querySelector("source[src]"));
        if (isFed && streams.length) Object.assign(player, {src: streams.shift(), controls: true});
    }
    for (const link of root.querySelectorAll("a[href*='=']")) {
        const id = headingOf(link.href);
        if (id) link.setAttribute("href", `#${id}`);
    }
    for (const sheet of root.adoptedStyleSheets.filter(each => each !== hurry)) {
        (root.head ?? root).append(Object.assign(document.createElement("style"), {textContent: rulesOf(sheet)}));
    }
    const hosts = [...root.querySelectorAll("*")].filter(element => element.shadowRoot);
    return hosts.flatMap(({shadowRoot}) => [shadowRoot, ...freeze(shadowRoot, streams)]);
}

/** `streams` are the URLs of the playlists that the page's players asked for. `labels` is the text on its buttons. */
pig.snapshot = ({url, streams}) => {
    const hasUncovered = pig.unhide(["faded", "hidden"]) + restore() > 0;
    const labels = all("button, [role=button]").map(each => each.textContent.slice(0, 40)).join(" ");
    stopNoting();
    const roots = freeze(document, streams), page = document.documentElement;
    if (location.href.split("#")[0] !== url.split("#")[0]) {
        document.head?.prepend(Object.assign(document.createElement("base"), {href: document.baseURI}));
    }
    if (roots.length) {
        // With no script, no custom element is ever defined.
        document.head?.insertAdjacentHTML("beforeend", "<style>:root :not(:defined) { visibility: inherit }</style>");
    }
    const charset = document.createElement("meta");
    charset.setAttribute("charset", "utf-8");
    document.head?.prepend(charset);
    const inside = page.getHTML?.({shadowRoots: roots}) ?? page.innerHTML;
    const html = page.cloneNode().outerHTML.replace(/<\/html>$/, "") + inside + "</html>";
    return {html: (document.compatMode === "CSS1Compat" ? "<!DOCTYPE html>" : "") + html, labels, hasUncovered};
};
