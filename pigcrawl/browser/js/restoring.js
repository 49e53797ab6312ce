// Puts back what was on show earlier in the visit, so that a copy without scripts has all of it.

/** By a thumbnail's `src`, the full-size image that a press on it showed. */
const fullSize = new Map();
let unhidden = 0;

function force(element, rules) {
    for (const [name, value] of Object.entries(rules)) element.style.setProperty(name, value, "important");
}

/** The heading for what a step has shown. It is given only once. */
function heading(step) {
    const made = step.hasHeading ? "" : Object.assign(document.createElement("h3"), {textContent: step.title});
    step.hasHeading = true;
    return made;
}

/** Show the pieces that the page has hidden again, if their step keeps them as one of `kinds`. Returns the total. */
pig.unhide = kinds => {
    for (const {element, step} of pieces.values()) {
        const kind = step.number ? step.keep : "faded";
        if (!kinds.includes(kind) || !element.isConnected || isShown(element)) continue;
        const parents = lineage(element).reverse();
        if (parents.some(isOverlay) || (kind === "faded" && !element.checkVisibility())) continue;
        for (const each of parents) {
            const {display, visibility, opacity, position} = getComputedStyle(each);
            if (display !== "none" && visibility === "visible" && opacity !== "0") continue;
            // Slides that lie on top of each other stay as they are.
            if (kind === "faded" && position === "absolute") break;
            force(each, {transition: "none", opacity: "1", visibility: "visible", transform: "none"});
            if (kind === "hidden") {
                each.removeAttribute("hidden");
                force(each, {position: "static", height: "auto", "max-height": "none"});
                if (display === "none") force(each, {display: "revert"});
                if (step.title) each.before(heading(step));
            }
            unhidden++;
        }
    }
    return unhidden;
};

/** Whether a piece that has left the page is worth putting back. `whole` is the page's text. */
function isMissed({element, text, urls, step}, whole) {
    if (step.keep === "nothing" || dismissed.has(element)) return false;
    if (step.keep === "text" && !/\p{L}/u.test(text)) return false;
    // It may have been shown in full since.
    const start = text.replace(/(…|\.\.\.).{0,20}$/, "").trim();
    if ((start !== text || text.length > 60) && whole.includes(start)) return false;
    if (!element.isConnected || element.matches("tr, li")) return true;
    // An image may only have replaced its placeholder.
    if (!text) return step.keep !== "faded";
    // A lone element in which only numbers change is a clock, or a counter such as "2 of 5".
    if (presses.length && !/\d\D{1,9}\d/.test(text)) return true;
    const isAlone = !element.parentElement?.querySelector(":scope > :nth-child(4)");
    return urls.length > 0 || !isAlone || describe(element).text.replace(/\d+/g, "") !== text.replace(/\d+/g, "");
}

/** The nearest element that the piece was in and that is still there, and whether more can go inside it. */
function homeOf(piece) {
    const left = piece.lineage.filter(each => each.isConnected && each !== document.documentElement);
    const confines = each => !isShown(each) || each.matches("table, ul, ol, dl, p, a, [role=tabpanel]")
        || /absolute|fixed/.test(getComputedStyle(each).position)
        || each.style.height || each.scrollHeight > each.clientHeight + 50;
    const outermost = left.findLast(each => !each.matches("body, :has(main, h1)") && confines(each));
    const beside = outermost ?? (piece.element.isConnected && piece.element !== document.body ? piece.element : null);
    return beside ? [beside, false] : [left[0] ?? document.body, true];
}

/** A plain section with copies of the pieces. */
function sectionOf(step, group) {
    const section = Object.assign(document.createElement("section"), {className: "pigcrawl-revealed"});
    section.style.cssText = "display: block; position: static; clear: both; grid-column: 1 / -1; flex-basis: 100%";
    if (step.title) section.append(heading(step));
    for (const {copy} of group.sort((one, other) => one.top - other.top)) {
        const element = document.importNode(copy, true), holder = {tr: "table", li: "ul"}[element.localName];
        for (const name of ["style", "id", "hidden", "class", "role"]) element.removeAttribute(name);
        if (!holder || section.lastChild?.localName !== holder) section.append(document.createElement(holder ?? "div"));
        if (element.matches("img")) element.style.maxWidth = "100%";
        section.lastChild.append(element);
    }
    return section;
}

/** Add the dropped pieces to the page, near where they were. Returns how many. */
function restore() {
    for (const element of unwanted) element.remove();
    if (!step.number) return 0;
    const now = present(), whole = squeeze(document.body.textContent), ends = new Map();
    const lost = [...pieces].filter(([key, piece]) => !now.has(key) && isMissed(piece, whole)).map(pair => pair[1]);
    // When most of what an element has now was first shown.
    const ageOf = home => [...now].filter(([, {element}]) => home.contains(element))
        .map(([key]) => pieces.get(key)?.step.number ?? 0).sort((one, other) => one - other)
        .find((_, at, all) => 2 * at + 1 >= all.length);
    const groups = [...groupBy(lost, piece => piece.step)].map(pair => [...pair, ...homeOf(pair[1][0])]);
    for (const [step, group, home, isInside] of groups) {
        const section = sectionOf(step, group), [age, end] = ends.get(home) ?? [ageOf(home), home];
        // What a list showed before its present page goes before that.
        const isPaged = !step.title && step.keep === "dropped", isEarlier = isPaged && !isInside && age > step.number;
        const isLater = ([key, {element}]) => pieces.get(key)?.step.number > step.number && pieces.get(key).step.pressed
            && home.contains(element);
        const first = isPaged && isInside ? [...now].find(isLater)?.[1].element : null;
        const later = lineage(first).find(each => each.parentNode === home);
        if (isEarlier || later) (later || home).before(section);
        else if (isInside) home.append(section);
        else end.after(section);
        ends.set(home, [age, isEarlier ? end : section]);
    }
    for (const image of all("img").filter(each => fullSize.has(each.src) && !each.closest("a[href]"))) {
        const link = Object.assign(document.createElement("a"), {href: fullSize.get(image.src)});
        const shown = image.closest("picture") ?? image;
        shown.replaceWith(link);
        link.append(shown);
    }
    return lost.length + fullSize.size;
}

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
