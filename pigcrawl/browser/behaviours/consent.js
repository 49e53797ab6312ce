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
    const isBanner = each => !each.matches("html, body, main, :has(main, article)") && isAbout(each)
        && (floats(each) || (isNamed(each) && (each.innerText?.length < 600 || [...each.children].some(floats))));
    banners = all("iframe").filter(frame => isNamed(frame) && frame.checkVisibility())
        .flatMap(frame => lineage(frame).findLast(floats) ?? []);
    const mayHaveOne = document.body && (isAbout(document.body) || shadowRoots.some(isAbout));
    const buttons = mayHaveOne ? all("button, a, input[type=button], input[type=submit], [role=button]") : [];
    for (const answer of ["refuse", "close", "accept"]) {
        const says = wholeLabel(words[answer]);
        for (const control of buttons.filter(each => says.test(labelOf(each).slice(0, 80)) && each.checkVisibility())) {
            const banner = lineage(control).findLast(isBanner);
            if (!banner) continue;
            pig.prepare({keep: "dropped"});
            banners.push(pig.mark(banner));
            const text = banner.textContent;
            // Only a mere notice is accepted. Where there are settings, the banner is just taken away.
            const isChoice = answer === "accept" && banner.querySelectorAll("button, [role=button]").length > 1;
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
