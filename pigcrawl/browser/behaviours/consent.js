// A banner is what speaks of cookies around a control that answers it, and floats over the page or is named for that.

let banners = [];
const floats = element => isOverlay(element) || getComputedStyle(element).position === "sticky";
const tests = words => {
    const [about, named] = [words.about, words.named].map(each => new RegExp(each, "iu"));
    return {
        isAbout: element => about.test(element.textContent + (element.shadowRoot?.textContent ?? "")),
        isNamed: element => named.test(`${element.id} ${element.getAttribute("class")} ${element.title}`),
    };
};

/** Answer the banner if there is one, and return its text. One in a frame is only noted. */
pig.answerBanner = words => {
    const {isAbout, isNamed} = tests(words);
    const isBanner = each => !each.matches("html, body, main, :has(main, article, nav)") && isAbout(each)
        && (isNamed(each) ? isApart(each) : floats(each) && isNotice(each));
    const isApart = each => floats(each) || [...each.children].some(floats)
        || (each.innerText?.length < 600 && !each.closest("main, article"));
    // A sidebar may link to a page about cookies, and an app's whole layout may float.
    const isNotice = each => each.textContent.length < 1500 && each.querySelectorAll("a[href]").length < 6
        && [each, ...each.querySelectorAll(":not(a, button, li)")].some(part => [...part.childNodes].some(
            node => node.data?.trim().length > 12 && isAbout(node)));
    banners = all("iframe").filter(frame => isNamed(frame) && frame.checkVisibility())
        .flatMap(frame => lineage(frame).findLast(floats) ?? []);
    const mayHaveOne = document.body && (isAbout(document.body) || shadowRoots.some(isAbout));
    const buttons = mayHaveOne ? all("button, a, input[type=button], input[type=submit], [role=button]") : [];
    for (const answer of buttons.length ? ["refuse", "close", "accept", "unknown"] : []) {
        const says = labelled(words[answer] ?? ".+");
        for (const control of buttons.filter(each => says(each) && each.checkVisibility())) {
            if (answer === "unknown" && !staysHere(control)) continue;
            const banner = lineage(control).findLast(isBanner);
            const isAll = banner && banner.innerText?.length + 20 > document.body.innerText.length;
            if (!banner || (isAll && /close|unknown/.test(answer) && !isNamed(banner))) continue;
            pig.prepare({keep: "dropped"});
            banners.push(pig.mark(banner));
            const text = banner.textContent;
            // Only a mere notice is accepted. Where there are settings, the banner is just taken away.
            const isChoice = answer === "unknown" || (answer === "accept" && banner.querySelectorAll("button")[1]);
            if (!isChoice && staysHere(control) && !/subscri|pay|abonn|€|\$/i.test(labelOf(control))) control.click();
            return text;
        }
    }
    return banners.length ? "" : null;
};

/** Remove the banner, its hidden settings, the veil behind it, and its lock on scrolling. Returns their text. */
pig.removeBanner = words => {
    const {isAbout, isNamed} = tests(words);
    const isVeil = each => isOverlay(each) && !each.textContent.trim() && !each.querySelector("img, canvas, video")
        && each.offsetWidth >= 0.9 * innerWidth && each.offsetHeight >= 0.9 * innerHeight;
    const isRest = each => isNamed(each) && !each.checkVisibility() && isAbout(each);
    const texts = [...banners, ...all("div, section, aside, dialog").filter(isRest)].map(pig.dismiss);
    lineage(inTheMiddle()).filter(isVeil).forEach(pig.dismiss);
    for (const each of [document.documentElement, document.body]) {
        const isLocked = getComputedStyle(each).overflowY === "hidden" && each.scrollHeight > innerHeight;
        if (isLocked) force(each, {overflow: "visible"});
    }
    return texts.join(" ");
};
