/** How far each pane has been scrolled. */
const reached = new Map();
const room = pane => pane.scrollHeight - pane.clientHeight;
const isPane = each => each.clientHeight >= 100 && room(each) > 1
    && /auto|scroll/.test(getComputedStyle(each).overflowY);

/** Scroll until the page changes or an end is reached. A page whose scripts do not listen for that is left alone. */
pig.scrollOn = async () => {
    if (!(minds || polls.size || onscroll || document.onscroll || all("*").some(each => each.onscroll))) return false;
    const isLeft = each => each && room(each) > (reached.get(each) ?? 0) + 1;
    const pane = [document.scrollingElement].find(isLeft) ?? all("body, body *").filter(isPane).find(isLeft);
    if (!pane) return false;
    pig.prepare({keep: "faded"});
    const before = contentChanges, screen = 0.9 * Math.min(pane.clientHeight, innerHeight), until = Date.now() + 2000;
    do {
        reached.set(pane, Math.min(room(pane), (reached.get(pane) ?? 0) + screen));
        pane.scrollTo({top: reached.get(pane), behavior: "instant"});
        await drawn();
        endTransitions();
        glance();
    } while (contentChanges === before && isLeft(pane) && Date.now() < until);
    if (!isLeft(pane)) for (const [id, delay] of polls) timers.set(id, delay);
    return true;
};

pig.scrollBack = () => {
    pig.begin();
    for (const pane of reached.keys()) pane.scrollTo({top: 0, behavior: "instant"});
};
