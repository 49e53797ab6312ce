// Loads what the browser would leave until it comes into view. With `scrolls`, the page's scripts get to as well.
async ({most, scrolls}) => {
    const frame = () => new Promise(done => { requestAnimationFrame(done); setTimeout(done, 500); });
    document.querySelectorAll("[loading=lazy]").forEach(element => element.loading = "eager");
    if (scrolls && document.scripts.length && document.documentElement.scrollHeight > innerHeight) {
        for (let top = 0; top < Math.min(most, document.documentElement.scrollHeight); top += innerHeight) {
            scrollTo({top, behavior: "instant"});
            await frame().then(frame);
        }
        scrollTo({top: 0, behavior: "instant"});
    }
    const frames = [...document.querySelectorAll("iframe[loading=eager]")];
    const loads = [
        ...[...document.images].map(picture => picture.decode()),
        ...frames.map(each => new Promise(done => { each.onload = done; setTimeout(done, 500); })),
    ];
    await Promise.race([Promise.allSettled(loads), new Promise(done => setTimeout(done, 3000))]);
}
