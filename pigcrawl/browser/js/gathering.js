// Remembers each piece of content that has been on show, so that the snapshot can have what the page later dropped.

const WHOLE = "tr, pre, figure, picture, video, audio, a[href]";
const INLINE = /^(a|abbr|b|bdi|cite|code|del|em|font|i|ins|kbd|mark|q|s|small|span|strong|sub|sup|time|u|var)$/;
const MEDIA = ["img", "video", "audio", "source", "iframe"];
const NO_CONTENT = "script, style, noscript, button, select, textarea, svg, [role=tab], [role=status]";
const WAITING = /^\W*(loading|please wait)\b.{0,30}$|^.{1,25}(…|\.\.\.)$/i;
// A calendar has a new one of these after every press.
const MONTH = /^\D{0,15}(19|2\d)\d\d\D{0,8}(\d\d?\D?)?$/;

/** By key, each piece: its `element`, a `copy`, its `lineage`, and the `step` that first showed it. */
const pieces = new Map();
/** The step that is under way: its `number`, its `title`, and how to `keep` what it shows. */
let step = {number: 0, keep: "dropped"};
// A copy in this document loads nothing, and runs no custom element's code.
const inert = document.implementation.createHTMLDocument(), glanced = [];
let onShow = new Map(), gatheredAt = -1, place = "";

const squeeze = text => text.replace(/\s+/g, " ").trim();
const isShown = element => element.checkVisibility({opacityProperty: true, visibilityProperty: true});
const isOverlay = element => element.matches("dialog, [role=dialog]") || getComputedStyle(element).position === "fixed";
const placeOf = () => location.pathname + (location.hash.match(/^#(!\/?|\/)[^?#]+/)?.[0] ?? "");

/** The row, paragraph or the like that a node is a part of. */
function pieceOf(node) {
    let element = node instanceof Element ? node : node.parentElement;
    if (!element || element.closest(NO_CONTENT)) return null;
    const isProse = each => [...each.childNodes].some(child => child.nodeType === Node.TEXT_NODE && child.data.trim());
    while (element.parentElement && INLINE.test(element.localName) && isProse(element.parentElement)) {
        element = element.parentElement;
    }
    const whole = element.closest(WHOLE);
    if (whole && whole.textContent.length < 5000) return whole;
    while (INLINE.test(element.localName) && element.parentElement?.childElementCount < 20) {
        if (element.parentElement.querySelector("div, p, li")) break;
        element = element.parentElement;
    }
    return element;
}

/** What a piece says and points to. An element with blocks inside speaks only for its own text. */
function describe(element) {
    const isMixed = !element.matches(WHOLE) && element.querySelector("div, p, li, table, section");
    const own = [...element.childNodes].filter(node => !isMixed || !node.localName || INLINE.test(node.localName));
    const within = own.flatMap(node => node.localName ? [node, ...node.querySelectorAll(`a, ${MEDIA}`)] : []);
    const urls = [element, ...within].flatMap(each => each.getAttribute("href") ?? each.getAttribute("src") ?? []);
    const text = squeeze(own.map(node => node.nodeType === Node.COMMENT_NODE ? "" : node.textContent).join(" "));
    return {element, own, text, urls, key: `${text} ${urls.join(" ")}`};
}

/** The pieces that are in the page now, by key. */
function present(wanted = () => true) {
    const elements = new Set();
    for (const root of [document.body ?? document.documentElement, ...shadowRoots.filter(each => each.isConnected)]) {
        const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT | NodeFilter.SHOW_ELEMENT);
        for (let node; (node = walker.nextNode());) {
            if (node.localName ? MEDIA.includes(node.localName) : node.data.trim()) elements.add(pieceOf(node));
        }
    }
    const found = [...elements].filter(element => element && wanted(element)).map(describe);
    return new Map(found.map(piece => [piece.key, piece]));
}

/** Take in what is on show. Returns how many pieces are new. */
function gather() {
    if (gatheredAt === changes) return 0;
    [gatheredAt, onShow, place] = [changes, present(isShown), placeOf()];
    let news = 0;
    for (const [key, {element, own, text, urls}] of onShow) {
        if (pieces.has(key) || (!urls.length && WAITING.test(text))) continue;
        const copy = inert.importNode(element);
        copy.append(...own.map(node => inert.importNode(node, true)));
        // A list that recycles its rows has them in any order.
        const top = step.keep === "faded" ? element.getBoundingClientRect().top : 0;
        pieces.set(key, {element, copy, text, urls, step, top, lineage: lineage(element).slice(1)});
        news += urls.length > 0 || !MONTH.test(text);
    }
    return news;
}

pig.prepare = ({keep}) => {
    gather();
    pig.begin();
    step = {number: step.number + 1, keep};
};

/** After a step: how many pieces are `news`, and the URL that it has `left` for, if it led to another page. */
pig.gather = () => {
    if (step.pressed && placeOf() !== place) {
        const now = present(isShown), size = keys => keys.reduce((sum, key) => sum + key.length, 0);
        const before = [...onShow.keys()];
        step.elsewhere = [...now.keys()].filter(key => !pieces.has(key));
        if (size(before.filter(key => !now.has(key))) > 0.1 * size(before)) return {news: 0, left: location.href};
    }
    return {news: gather() + glanced.splice(0).reduce((sum, count) => sum + count, 0)};
};

/** Gather in the middle of a step, unless the page is so large that this would take most of the time. */
const glance = () => pieces.size < 2000 && glanced.push(gather());

pig.comeBack = () => { step.pressed = null; history.back(); };
pig.isBack = () => {
    const now = present(isShown);
    return placeOf() === place && 2 * step.elsewhere.filter(key => now.has(key)).length <= step.elsewhere.length;
};

/** The keys of the pieces on show, and of all that have been. */
pig.onShow = () => (gather(), [...onShow.keys()]);
pig.gathered = () => [...pieces.keys()];

/** The URLs that were named since the last call, with every link on the page if `withLinks`. */
pig.named = withLinks => {
    // An account's menu has links that sign out, whatever their URLs are.
    const isWanted = link => !headingOf(link.href) && !isAction(labelOf(link));
    for (const link of withLinks ? all("a[href]").filter(isWanted) : []) note(link.href, "LINK");
    return named.splice(0);
};

/** The id of the heading on this page that a URL such as `#/guide?id=history` points to, if it does. */
function headingOf(url) {
    const [, page, route, id] = String(url).match(/^([^#]*)(#[/!][^?#]*)\?\w+=([^&#]+)$/) ?? [];
    const [here, ownRoute] = location.href.match(/^([^#]*)([^?]*)/).slice(1);
    if (page !== here || route.replace(/^#!?\/?/, "") !== ownRoute.replace(/^#!?\/?/, "")) return null;
    const heading = document.getElementById(new URLSearchParams(`id=${id}`).get("id"));
    return heading?.matches("h1, h2, h3, h4, h5, h6") ? heading.id : null;
}

pig.isAtHeading = () => Boolean(headingOf(location.href));
