// Maps the URLs in the elements and styles that a script makes.

// An app that takes over the server's markup expects to find only its own.
document.currentScript.previousSibling.remove();
document.currentScript.remove();

const URL_ATTRIBUTES = ["src", "href", "xlink:href", "poster", "data", "background", "action", "formaction"];
const WATCHED = [...URL_ATTRIBUTES, "srcset", "imagesrcset", "style"];
const {getAttribute, setAttribute} = Element.prototype;
const HOST = String.raw`((?:https?:)?//[^\s/?#"'(),\\]+[^\s"'()\\]*)`;
const replacing = start => {
    const pattern = new RegExp(`(${start})${HOST}`, "gi");
    return text => typeof text === "string" ? text.replace(pattern, (_, before, url) => before + local(url)) : text;
};
const inStyle = replacing(String.raw`(?:url\(|@import)\s*["']?`), inSrcset = replacing(String.raw`(?:^|,)\s*`);
const inMarkup = replacing(String.raw`(?:<link\s[^>]*?\bhref|(?:^|\s)src)\s*=\s*["']?`);

function valueFor(element, name, value) {
    name = String(name).toLowerCase();
    if (name === "integrity" || name === "referrerpolicy") return "";
    if (!WATCHED.includes(name) || !String(value).includes("//")) return value;
    if (name === "style") return inStyle(value);
    if (name.endsWith("srcset")) return inSrcset(value);
    const url = local(value);
    // An app's router would take a link to another site for one of its own.
    return element.matches("a, area") && String(url).includes(PREFIX) ? value : url;
}

function wrapSetter(owner, name, change) {
    const property = Object.getOwnPropertyDescriptor(owner, name);
    if (property?.set) Object.defineProperty(owner, name, {
        ...property,
        set(value) { property.set.call(this, change(value, this)); },
    });
}

// A script is requested at once, and an image need not be in the document. So these cannot wait for the observer.
for (const kind of ["Script", "Image", "Link", "IFrame", "Media", "Video", "Source", "Track", "Object", "Embed"]) {
    for (const name of ["src", "href", "srcset", "poster", "data", "integrity", "referrerPolicy"]) {
        wrapSetter(self[`HTML${kind}Element`].prototype, name, (value, element) => valueFor(element, name, value));
    }
}
wrap(Element.prototype, "setAttribute", (values, element) => at(1, value => valueFor(element, values[0], value))(values));
wrap(self, "Audio", at(0, local));
wrap(self, "FontFace", at(1, inStyle));
wrap(Range.prototype, "createContextualFragment", at(0, inMarkup));
for (const name of ["write", "writeln"]) wrap(Document.prototype, name, values => values.map(inMarkup));
for (const name of ["insertRule", "replace", "replaceSync"]) wrap(CSSStyleSheet.prototype, name, at(0, inStyle));

// A bundler finds its chunks by the URL that it gave them.
Element.prototype.getAttribute = function (name) {
    const value = getAttribute.call(this, name);
    return name !== "style" && /^(https?:)?\/\/\S+$/.test(value) && value.includes(PREFIX) ? originalOf(value) : value;
};

function mend(element, names = WATCHED) {
    for (const name of names) {
        const old = getAttribute.call(element, name), value = old && valueFor(element, name, old);
        if (value !== old) setAttribute.call(element, name, value);
    }
    const css = element.localName === "style" && element.textContent;
    if (css && inStyle(css) !== css) element.textContent = inStyle(css);
}

const WITH_URLS = WATCHED.map(name => `[${CSS.escape(name)}*="//"]`).join() + ",use,image,style";
const observer = new MutationObserver(records => {
    const added = new Set(records.flatMap(record => [...record.addedNodes]));
    for (const {target, attributeName} of records) {
        if (attributeName || target.localName === "style") mend(target, attributeName ? [attributeName] : []);
    }
    for (const node of added) {
        if (!node.querySelectorAll || added.has(node.parentNode)) continue;
        if (node.matches(WITH_URLS)) mend(node);
        node.querySelectorAll(WITH_URLS).forEach(element => mend(element));
    }
});
const observe = root => observer.observe(root, {subtree: true, childList: true, attributeFilter: WATCHED});
observe(document);
Element.prototype.attachShadow = new Proxy(Element.prototype.attachShadow, {
    apply(...call) {
        const root = Reflect.apply(...call);
        observe(root);
        return root;
    },
});
