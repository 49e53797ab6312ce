/** The picture in the middle of the window, if it lies over the page, is the full size of the one that was pressed. */
pig.noteFullSize = () => {
    const thumbnail = step.pressed;
    const distance = image => {
        const {x, y, width, height} = image.getBoundingClientRect();
        return Math.hypot(x + (width - innerWidth) / 2, y + (height - innerHeight) / 2);
    };
    const floats = image => lineage(image).some(each => isOverlay(each) && !each.contains(thumbnail));
    const shown = all("img[src]").filter(image => image.width > 48 && image.checkVisibility() && floats(image));
    const [full] = shown.sort((one, other) => distance(one) - distance(other));
    if (full && full.src !== thumbnail.src) fullSize.set(thumbnail.src, full.src);
    if (full) step.keep = "text";
};
