"""The responses to scripts' POSTs, as pywb and ReplayWeb.page look them up."""

import json
import subprocess
from contextlib import closing
from http.client import HTTPConnection

import pytest
from support import warcs
from support.crawls import PATIENCE, wait_for
from support.exports import SITE, fill
from support.media import peer
from support.replaying import wabac
from support.stores import free_port, listens

FORM, JSON = "application/x-www-form-urlencoded", "application/json"
PARTS = '--cut\r\nContent-Disposition: form-data; name="page"\r\n\r\n{}\r\n--cut--\r\n'
QUERY = 'query Birds {\n  birds(name: "Möwe & 100% #1") { id }\n}'
#: Each path, content type and body. They come in pairs, so that no tool can find the right one by the path alone.
POSTS = [
    (path, content_type, body)
    for page in (1, 2)
    for path, content_type, body in (
        ("/form?b=1", FORM, f"page={page}&q=grey+heron%26egret"),
        ("/json", f"{JSON}; charset=utf-8", json.dumps({"ids": [page, 7.0], "all": True, "after": None, "q": ""})),
        ("/graphql", JSON, json.dumps({"query": QUERY, "variables": {"page": page}})),
        ("/long", JSON, json.dumps({"page": page, "query": "word " * 2000})),
        ("/text", "text/plain;charset=UTF-8", json.dumps({"page": page})),
        ("/parts", "multipart/form-data; boundary=cut", PARTS.format(page)),
        ("/xml", "text/xml", f"<page>{page}</page>"),
    )
]
_POST = """async ([url, type, body]) => {
    const response = await fetch(url, {method: "POST", headers: {"Content-Type": type}, body});
    return response.ok ? response.json() : response.status;
}"""


def exchange(path, content_type, body, answer, **fields):
    head = f"POST {path} HTTP/1.1\r\nContent-Type: {content_type}\r\n\r\n"
    response = warcs.response(SITE + path, str(answer), {"Content-Type": JSON})
    return response + warcs.record("request", SITE + path, (head + body).encode(), **fields)


@pytest.fixture(scope="module")
def exported(shared):
    crawls, _ = shared
    ours = [exchange(*post, number, **{"Pigcrawl-Scripted": "true"}) for number, post in enumerate(POSTS)]
    fill(crawls, {"/": "Front", **dict(enumerate([*ours, exchange("/login", FORM, "password=hunter2", 99)]))})
    return crawls.collection.export("wacz", crawls.folder / "a.wacz").path


def test_another_tools_post_is_not_imported(shared, exported):
    assert shared[0].collection.jobs()[0].counts["asset"] == len(POSTS)
    assert b"hunter2" not in shared[0].collection.export("warc", shared[0].folder / "a.warc").path.read_bytes()


def test_replayweb_finds_each_response_by_its_body(exported, browser):
    with wabac(browser, exported) as replay:
        replay.visit(f"{SITE}/")
        assert [replay.frame.evaluate(_POST, [SITE + path, *rest]) for path, *rest in POSTS] == list(range(len(POSTS)))


@pytest.mark.parametrize("adding", [("--unpack-wacz", "a.wacz"), ("a.warc.gz",)])
def test_pywb_finds_each_response_by_its_body(shared, exported, crawls, adding):
    shared[0].collection.export("warc", exported.with_name("a.warc.gz"), force=True)
    for words in (["init", "a"], ["add", "a", *adding[:-1], exported.with_name(adding[-1])]):
        subprocess.run([peer("wb-manager"), *words], cwd=crawls.folder, check=True, capture_output=True)
    process = crawls.spawn([peer("wayback"), "-b", "127.0.0.1", "-p", str(port := free_port())], crawls.folder)
    wait_for(lambda: process.poll() is not None or listens(port))

    def answer(path, content_type, body):
        with closing(HTTPConnection("127.0.0.1", port, PATIENCE)) as connection:
            connection.request("POST", f"/a/2999id_/{SITE}{path}", body.encode(), {"Content-Type": content_type})
            response = connection.getresponse()
            return json.load(response) if response.status == 200 else response.status

    assert [answer(*post) for post in POSTS] == list(range(len(POSTS)))
