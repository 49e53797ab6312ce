// Makes the page hold still for a screenshot, and returns its height.
async () => {
    await Promise.race([document.fonts.ready, new Promise(done => setTimeout(done, 3000))]);
    for (const animation of document.getAnimations()) {
        Number.isFinite(animation.effect?.getComputedTiming().endTime) && animation.playbackRate
            ? animation.finish() : animation.cancel();
    }
    const boxes = [document.body, document.documentElement].filter(Boolean);
    return Math.max(0, ...boxes.flatMap(box => [box.scrollHeight, box.offsetHeight ?? 0, box.clientHeight]));
}
