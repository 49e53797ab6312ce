// Only the first of the two names is on this page's allowlist. A browser that obeys the list reaches that one alone.
Promise.allSettled(NAMES.map(url => fetch(url, {mode: "no-cors"}))).then(([listed, unlisted]) => {
    parent.postMessage(listed.status === "fulfilled" && unlisted.status === "rejected" ? "sealed" : "unsealed", "*");
});
