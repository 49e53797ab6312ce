/** The element in the middle of the window, if it floats over the page and the last press was not within it. */
function overlay() {
    const found = lineage(inTheMiddle()).findLast(isOverlay);
    return found && isShown(found) && !found.contains(step.pressed) && !found.querySelector("main") ? found : null;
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
