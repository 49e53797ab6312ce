// Only the first of the two names is on this page's allowlist. A browser that obeys the list reaches that one alone.
Promise.allSettled(NAMES.map(url => fetch(url, {mode: "no-cors"}))).then(([listed, unlisted]) => {
    const obeys = listed.status === "fulfilled" && unlisted.status === "rejected";
    // A browser ignores Cross-Origin-Embedder-Policy outside a secure context.
    parent.postMessage(!isSecureContext ? "insecure" : obeys ? "sealed" : "unsealed", "*");
});
