// Puts back what was on show earlier in the visit, so that a copy without scripts has all of it.

/** By a thumbnail's `src`, the full-size image that a press on it showed. */
const fullSize = new Map();

function force(element, rules) {
    for (const [name, value] of Object.entries(rules)) element.style.setProperty(name, value, "important");
}

function heading(title) {
    return Object.assign(document.createElement("h3"), {textContent: title});
}

/** Show the pieces that the page has hidden again, if their step keeps them as one of `kinds`. Returns how many. */
pig.unhide = kinds => {
    let count = 0;
    for (const {element, step} of pieces.values()) {
        const kind = step.number ? step.keep : "faded";
        if (!kinds.includes(kind) || !element.isConnected || isShown(element)) continue;
        const parents = lineage(element).reverse();
        if (parents.some(isOverlay) || (kind === "faded" && !element.checkVisibility())) continue;
        for (const each of parents.filter(each => each.checkVisibility() || getComputedStyle(each).display === "none")) {
            const style = getComputedStyle(each);
            const isHidden = style.display === "none" || style.visibility !== "visible" || style.opacity === "0";
            if (!isHidden) continue;
            if (kind === "faded" && style.position === "absolute") break;
            force(each, {opacity: "1", visibility: "visible", transform: "none"});
            if (kind === "hidden") {
                if (style.display === "none") force(each, {display: "revert"});
                force(each, {position: "static", height: "auto", "max-height": "none"});
                each.removeAttribute("hidden");
                if (step.title && !step.isTitleUsed) each.prepend(heading(step.title));
                step.isTitleUsed = true;
            }
            count++;
        }
    }
    return count;
};

/** The pieces that have left the page, apart from a counter's old values and text that has since been shown in full. */
function dropped() {
    const now = present(), whole = squeeze(document.body.textContent), masked = text => text.replace(/\d+/g, "");
    return [...pieces].filter(([key, {element, text, urls, step}]) => {
        if (now.has(key) || step.keep === "nothing" || (step.keep === "text" && !text) || dismissed.has(element)) return false;
        const start = text.replace(/(…|\.\.\.).{0,20}$/, "").trim();
        if ((start !== text || text.length > 60) && whole.includes(start)) return false;
        if (!element.isConnected || element.matches("tr, li")) return true;
        const latest = describe(element), isAlone = !element.parentElement?.querySelector(":scope > :nth-child(4)");
        // An image may only have replaced its placeholder.
        return text ? urls.length > 0 || !isAlone || masked(latest.text) !== masked(text) : step.keep !== "faded";
    }).map(([, piece]) => piece);
}

/** The nearest element that the piece was in and that is still there, and whether more can go inside it. */
function homeOf(piece) {
    const left = piece.lineage.filter(each => each.isConnected && each !== document.documentElement);
    const confines = each => each !== document.body && (!isShown(each) || each.matches("table, ul, ol, dl, p, a, [role=tabpanel]")
        || /absolute|fixed/.test(getComputedStyle(each).position) || each.style.height || each.scrollHeight > each.clientHeight + 50);
    const outermost = left.findLast(each => confines(each) && !each.matches(":has(main, h1)"));
    return outermost ? [outermost, false] : [left[0] ?? document.body, true];
}

/** Add the dropped pieces to the page, near where they were. Returns how many. */
pig.restore = () => {
    for (const element of unwanted) element.remove();
    const lost = dropped(), ends = new Map(), kept = [...pieces.values()].filter(piece => onShow.has(`${piece.text} ${piece.urls.join(" ")}`));
    const groups = Map.groupBy(lost, piece => piece.step);
    const places = [...groups].map(([step, group]) => [step, group, ...homeOf(group[0])]);
    for (const [step, group, home, isInside] of places) {
        const section = Object.assign(document.createElement("section"), {className: "pigcrawl-revealed"});
        section.style.cssText = "display: block; position: static; clear: both; grid-column: 1 / -1; flex-basis: 100%";
        if (step.title && !step.isTitleUsed) section.append(heading(step.title));
        for (const {copy} of group) {
            const element = document.importNode(copy, true), holder = {tr: "table", li: "ul"}[element.localName];
            for (const name of ["style", "id", "hidden", "class"]) element.removeAttribute(name);
            if (section.lastChild?.localName !== holder || !holder) section.append(document.createElement(holder ?? "div"));
            if (element.matches("img")) element.style.maxWidth = "100%";
            section.lastChild.append(element);
        }
        // What a list showed before its present page goes before that.
        const isEarlier = !step.title && !isInside && kept.some(each => each.step.number > step.number && home.contains(each.element));
        if (isEarlier) home.before(section);
        else if (isInside) home.append(section);
        else (ends.get(home) ?? home).after(section);
        if (!isEarlier) ends.set(home, section);
    }
    for (const image of all("img")) {
        const href = fullSize.get(image.src);
        if (href && !image.closest("a[href]")) {
            const link = Object.assign(document.createElement("a"), {href}), shown = image.closest("picture") ?? image;
            shown.replaceWith(link);
            link.append(shown);
        }
    }
    return lost.length;
};

const dismissed = new WeakSet(), unwanted = new Set();

/** Mark an element as no content, so that it is not put back if the page drops it. */
pig.mark = element => {
    for (const each of [element, ...element.querySelectorAll("*")]) dismissed.add(each);
    return element;
};

/** Take an element out of the page for good. Returns its text. A framework may fail if its own element is gone. */
pig.dismiss = element => {
    const text = pig.mark(element).textContent;
    force(element, {display: "none"});
    unwanted.add(element);
    return text;
};
