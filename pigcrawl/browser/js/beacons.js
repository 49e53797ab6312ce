// Runs in every frame before the page's scripts. A request whose response nobody reads is a beacon, and is not sent.
{
    navigator.sendBeacon = () => true;

    const send = fetch;
    window.fetch = function (resource, options) {
        const asked = name => options?.[name] ?? resource?.[name];
        const isGet = /^(get|head)$/i.test(asked("method") ?? "GET");
        if (asked("keepalive") || (!isGet && asked("mode") === "no-cors")) return Promise.resolve(new Response());
        if (isGet) return send(resource, options);
        let response;
        const then = (read, failed) => read ? (response ??= send(resource, options)).then(read, failed) : unsent;
        // `await` calls `then` only on what is not a plain promise.
        const unsent = Object.assign(new (class extends Promise {})(() => {}), {then});
        return unsent;
    };

    const request = XMLHttpRequest.prototype, {open, send: transmit} = request;
    const mayBeBeacon = new WeakSet(), isRead = new WeakSet();
    request.open = function (method, url, isAsync = true) {
        if (isAsync && !/^(get|head)$/i.test(method)) mayBeBeacon.add(this);
        return open.apply(this, arguments);
    };
    request.addEventListener = function (type) {
        if (/^(load|loadend|readystatechange)$/.test(type)) isRead.add(this);
        return EventTarget.prototype.addEventListener.apply(this, arguments);
    };
    request.send = function (body) {
        if (!mayBeBeacon.has(this)) return transmit.call(this, body);
        // A handler may be set after the call.
        queueMicrotask(() => {
            if (isRead.has(this) || this.onload || this.onloadend || this.onreadystatechange) transmit.call(this, body);
        });
    };
}
