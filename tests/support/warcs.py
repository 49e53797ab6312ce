"""WARC records, written without the library that reads them."""

import base64
import gzip
import hashlib
import uuid

HTML = {"Content-Type": "text/html"}


def sha1(content):
    return f"sha1:{base64.b32encode(hashlib.sha1(content).digest()).decode()}"


def record(type, url, block, date="2020-02-02T02:02:02Z", has_digest=True, **fields):
    fields = {"WARC-Type": type, "WARC-Record-ID": f"<{uuid.uuid4().urn}>", "WARC-Date": date, **fields}
    fields |= {"WARC-Target-URI": url, "Content-Length": len(block)}
    fields |= {"WARC-Block-Digest": sha1(block)} if has_digest else {}
    return _message("WARC/1.0", fields) + block + b"\r\n\r\n"


def response(url, body, headers=HTML, status="200 OK", **fields):
    body = body.encode() if isinstance(body, str) else body
    block = _message(f"HTTP/1.1 {status}", headers) + body
    return record("response", url, block, **{"WARC-Payload-Digest": sha1(body), **fields})


def revisit(url, **fields):
    return record("revisit", url, _message("HTTP/1.1 200 OK", HTML), **fields)


def request(url, method="GET", **headers):
    return record("request", url, _message(f"{method} / HTTP/1.1", headers))


def packed(records):
    return b"".join(map(gzip.compress, records))


def _message(first, fields):
    return "".join(f"{line}\r\n" for line in (first, *(f"{k}: {v}" for k, v in fields.items()), "")).encode()
