/** What floats over the middle of the window, if the last press has put it there. */
function overlay() {
    const found = floating();
    return found && found !== step.floating && isShown(found) && !found.querySelector("main") ? found : null;
}

pig.hasOverlay = () => Boolean(overlay());

/** Press its own control, or else the one that opened it. Returns whether there was an overlay. */
pig.closeOverlay = labels => {
    const found = overlay(), within = which => controls(which).find(each => found.contains(each));
    if (!found) return false;
    const control = within({selector: "button, a, span, div", labels}) ?? within({selector: "[class*=close i]"});
    (control ?? (step.pressed?.ariaExpanded === "true" ? step.pressed : null))?.click();
    return true;
};

pig.hideOverlay = () => overlay() && force(overlay(), {display: "none"});
