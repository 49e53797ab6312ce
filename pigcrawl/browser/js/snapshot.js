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

/** `streams` are the URLs of the playlists that the page's players asked for. */
pig.snapshot = ({url, streams}) => {
    const roots = freeze(document, streams), page = document.documentElement;
    if (location.href.split("#")[0] !== url.split("#")[0]) {
        document.head?.prepend(Object.assign(document.createElement("base"), {href: document.baseURI}));
    }
    if (roots.length) {
        // With no script, no custom element is ever defined.
        document.head?.insertAdjacentHTML("beforeend", "<style>:root :not(:defined) { visibility: inherit }</style>");
    }
    document.head?.insertAdjacentHTML("afterbegin", '<meta charset="utf-8">');
    const inside = page.getHTML?.({shadowRoots: roots}) ?? page.innerHTML;
    const html = page.cloneNode().outerHTML.replace(/<\/html>$/, "") + inside + "</html>";
    return (document.compatMode === "CSS1Compat" ? "<!DOCTYPE html>" : "") + html;
};

/** How many characters a reader can see. A preloader that lies over the page leaves none. */
function readable(page) {
    const view = page.defaultView, walker = page.createTreeWalker(page.body ?? page, NodeFilter.SHOW_TEXT);
    const isCover = element => {
        const {width, height} = element.getBoundingClientRect(), style = view.getComputedStyle(element);
        return /fixed|absolute/.test(style.position) && width >= 0.9 * view.innerWidth && height >= 0.9 * view.innerHeight
            && style.backgroundColor !== "rgba(0, 0, 0, 0)" && element.textContent.trim().length < 100 && isShown(element);
    };
    if (lineage(page.elementFromPoint(view.innerWidth / 2, view.innerHeight / 2)).some(isCover)) return 0;
    let count = 0;
    while (walker.nextNode()) {
        const {length} = walker.currentNode.data.trim();
        if (length && isShown(walker.currentNode.parentElement)) count += length;
    }
    return count;
}

/** Whether the page shows much more now than the HTML that the server `sent` does without scripts. */
pig.isUncovered = async sent => {
    const now = readable(document), frame = document.createElement("iframe");
    frame.style.cssText = `all: initial; position: absolute; width: ${innerWidth}px; height: ${innerHeight}px`;
    Object.assign(frame, {sandbox: "allow-same-origin", srcdoc: sent});
    await new Promise(done => {
        frame.onload = done;
        document.documentElement.append(frame);
    });
    const gain = now - readable(frame.contentDocument);
    frame.remove();
    return gain > Math.min(100, now / 2);
};
