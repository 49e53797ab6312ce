/** Undo a press on an arrow, with the nearest of the opposite arrows. Returns whether any was left to undo. */
pig.turnBack = async which => {
    const at = presses.findLastIndex(([name]) => name === which.name), others = controls(which);
    if (at < 0) return false;
    const [[, arrow]] = presses.splice(at, 1);
    const around = lineage(arrow).slice(1, 4).find(each => others.some(other => each.contains(other)));
    pig.begin();
    if (around) await press(others.find(other => around.contains(other)));
    return true;
};
