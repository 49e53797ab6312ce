// Finds and presses controls. What might act for the user is never pressed, whichever behaviour asks.

const NATIVE = "button, a, summary, input[type=button], [role=button], [role=tab], [aria-expanded], [onclick]";
const pressedBefore = new Map(), metAt = new WeakMap(), presses = [];
let lastCause;
// As in `extract/acting.py`, where the words come from.
const wordsOf = names => names.replace(/(?<=[a-z\d])(?=[A-Z])|[^\p{L}\d]+/gu, " ").trim().toLowerCase();
const isAction = names => new RegExp(`(?:^| )(?:${ACTING[0]})(?: |$)|${ACTING[1]}`).test(wordsOf(names));
const isCommand = label => new RegExp(`^(?:${ACTING[2]}|post|reply|sign (?:in|up)|log in)(?: |$)`).test(wordsOf(label));
const floating = () => lineage(inTheMiddle()).findLast(isOverlay);
const pathOf = element => lineage(element).map(each => [...each.parentNode.children].indexOf(each));

function labelOf(element) {
    const own = element.getAttribute("aria-label") || squeeze(element.textContent) || element.value || element.title;
    return squeeze(String(own || element.alt || element.querySelector("img")?.alt || ""));
}

/** A test of whether an element's whole label matches, without any arrow, number or the like around its words. */
function labelled(pattern) {
    const whole = new RegExp(`^(?:${pattern})$`, "iu");
    return element => {
        if (element.childElementCount > 3 || element.textContent.length > 300) return false;
        const label = labelOf(element);
        return whole.test(label.replace(/^\P{L}+|\P{L}+$/gu, "") || label);
    };
}

function isClickable(element) {
    const near = element.localName === "img" ? lineage(element).slice(0, 3) : [element];
    const reacts = each => each.matches(NATIVE) || each.onclick || listening.has(each);
    return near.some(each => reacts(each) && !each.matches("body, :has(h1)"))
        || /pointer|zoom-in/.test(getComputedStyle(element).cursor);
}

/** Whether a control is no link, which the crawl follows itself, and submits no form. */
function staysHere(control) {
    const isLink = !/^\s*(#(?![/!].)|javascript:|$)/i.test(control.getAttribute("href") ?? "");
    return !isLink && !(control.form && control.type !== "button");
}

/** Whether a press can only reveal something. */
function isHarmless(element) {
    const control = element.closest("a[href], button, input, label") ?? element;
    if (!staysHere(control) || control.matches("label, :disabled, [aria-disabled=true], .disabled")) return false;
    return [element, control].every(each => {
        const label = labelOf(each), unfolds = each.matches("[aria-expanded], summary");
        // An accordion's heading may be about deleting, as "How do I delete it?" and "DELETE /pets" are.
        const isHeading = (unfolds || each.localName === "img") && (/[?/]/.test(label) || label.length > 40);
        const says = words => isAction(words) || (!unfolds && isCommand(words));
        const names = ["id", "class", "name", "onclick", "data-action"].map(name => each.getAttribute(name) ?? "");
        const code = names.join(" ").replace(/\.remove\w*\s*\(/g, "");
        return (isHeading || !(says(label) || says(each.title))) && !isAction(code) && !/\blike\b/.test(wordsOf(code));
    });
}

/** `cause` is an `intents.Cause`, by which the crawl judges the POSTs that follow. So it must hear of that first. */
async function press(element, cause = "revealing") {
    await (cause === lastCause ? told : tell(lastCause = cause));
    const {x, y, width, height} = element.getBoundingClientRect();
    const how = {bubbles: true, cancelable: true, composed: true, clientX: x + width / 2, clientY: y + height / 2};
    Object.assign(step, {pressed: element, floating: floating()});
    for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
        const kind = type.startsWith("pointer") ? PointerEvent : MouseEvent;
        element.dispatchEvent(new kind(type, {...how, view: window, detail: 1, pointerType: "mouse", isPrimary: true}));
    }
}

/** The same for a control that the page has made anew. */
function keyOf(element) {
    return element.getAttribute("src") ?? `${labelOf(element)} ${pathOf(element).slice(0, 6)}`;
}

/** The controls that a `Pressing` behaviour describes, innermost only. */
function controls({selector, labels, outside, leastSize}) {
    const says = labels && labelled(labels);
    // Code has very many elements, and no controls.
    const found = all(`:is(${selector}):not(pre *)`).filter(element => staysHere(element) && (!says || says(element))
        && !(leastSize > Math.min(element.offsetWidth, element.offsetHeight)) && !(outside && element.closest(outside))
        && element.checkVisibility({visibilityProperty: true}) && isClickable(element) && isHarmless(element));
    const outer = new Set(found.flatMap(element => lineage(element).slice(1)));
    return found.filter(element => !outer.has(element));
}

/** Press the next control that is not used up. One that came with the last press goes first. Returns its label. */
pig.pressNext = async ({name, tries, known = [], ...which}) => {
    const record = pressedBefore.get(name) ?? new Map();
    pressedBefore.set(name, record);
    const isLeft = mark => (record.get(mark) ?? 0) < tries;
    const left = controls(which).filter(each => isLeft(each) && isLeft(keyOf(each)) && !known.includes(labelOf(each)));
    for (const element of left) if (!metAt.has(element)) metAt.set(element, step.number);
    const [next] = left.sort((one, other) => metAt.get(other) - metAt.get(one));
    if (!next) return null;
    pig.prepare(which);
    const marks = [next, keyOf(next)];
    for (const mark of marks) record.set(mark, (record.get(mark) ?? 0) + 1);
    presses.push([name, next]);
    step.renew = () => marks.forEach(mark => record.delete(mark));
    step.title = which.isTitled ? squeeze(next.textContent) || labelOf(next) : "";
    const label = labelOf(next);
    if (which.labels) pig.mark(next);
    await press(next, which.cause);
    return label;
};

/** Let the last control be pressed again. */
pig.renew = () => step.renew?.();

// For a user's behaviour.
Object.assign(pig, {all, isHarmless, labelOf, press});
