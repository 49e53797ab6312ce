"""The example extractor, loaded as a user's would be."""

from pathlib import Path

import pytest
from selectolax.lexbor import LexborHTMLParser

from pigcrawl.extract.html import text
from pigcrawl.extract.html.elements import Elements
from pigcrawl.extract.records import extractors

EXAMPLE = Path(__file__).parent.parent / "examples" / "contacts.py"
PHONE, FAX = "0201234567", "0207654321"


@pytest.mark.parametrize(
    ("html", "fields"),
    [
        ('<a href=" TEL:+31%2020-1234567">Call</a> Tel: +31 (0)20 123 4567', {"phone": ["+31201234567"]}),
        ("Telefoonnummer: (020) 123 45 67, faxnr. 020-7654321", {"phone": [PHONE], "fax": [FAX]}),
        ("Tél. : 02.01.23.45.67<br>Télécopie : 02 07 65 43 21", {"phone": [PHONE], "fax": [FAX]}),
        ("<dt>Telefon<dd>020 / 123 4567<dt>Telefax<dd>020 / 765 4321", {"phone": [PHONE], "fax": [FAX]}),
        ("T 020 123 4567 | F 020 765 4321", {"phone": [PHONE], "fax": [FAX]}),
        ("Teléfono 020 123 4567 9:00-17:00", {"phone": [PHONE]}),
        ("Phone 020 123 4567 / 020 999 9999", {"phone": [PHONE]}),
        ("Tel/fax: 020 123 4567", {"phone": [PHONE], "fax": [PHONE]}),
        ('Fax: <a href="tel:+31207654321">020 765 4321</a>', {"fax": [FAX]}),
        ("KvK 12345678, hotel 1234567, call 01-02-2026, Halifax 1234567", {}),
        (
            '<a href="mailto:B%40a.test,c@a.test?subject=d@a.test">Write</a> to b@a.test or a+b@bücher.test.',
            {"email": ["a+b@bücher.test", "b@a.test", "c@a.test"]},
        ),
        ('<img src="logo@2x.png"> logo@2x.png, @handle, jquery@3.7.1', {}),
    ],
)
def test_contacts(html, fields):
    text.lay_out(Elements(tree := LexborHTMLParser(html)))
    assert extractors.apply(EXAMPLE, html, text.page_text(tree), {}) == {"phone": [], "fax": [], "email": []} | fields
