"""Postcodes and streets, from a page's text and from what it declares."""

import json

import pytest

from pigcrawl.extract.records import postal
from pigcrawl.extract.records.page_records import read_record
from pigcrawl.extract.records.registrations import read_numbers

URL = "https://a.test/"


def read_addresses(text, html, url):
    record = read_record(html.encode(), "text/html; charset=utf-8", {"url": url, "text": text}, None)
    return record["zipcode"], record["address"]


@pytest.mark.parametrize(
    ("before", "street"),
    [
        ("", "Curaçaostraat 5"),
        ("", "2e Jan Steenstraat 12-hs"),
        ("", "Plein 1944 7"),
        ("", "Plein '40-'45 1"),
        ("", "Burg. de Withstraat 3a"),
        ("", "P.C. Hooftstraat 10-12"),
        ("", "van Baerlestraat 5 III"),
        ("", "'s-Gravendijkwal 68 B"),
        ("", "Laan van Nieuw Oost-Indië 300"),
        ("", "Laan op Zuid 391"),
        ("", "Kerkstr. 5 bis"),
        ("", "kerkstraat 5"),
        ("", "KERKSTRAAT 5A"),
        ("", "Rokin 12 2"),
        ("", "De Boelelaan 1105"),
        ("", "Het Spoor 5"),
        ("", "Postbus 12"),
        ("Kerkstraat 5, ", "P.O. Box 12"),
        ("Bezoekadres: ", "Oude Gracht 1"),
        ("Bezoekadres ", "Oude Gracht 1"),
        ("Bakker B.V. ", "Jan Steenstraat 1"),
        ("Bakkerij Jansen ", "Nieuwe Kerkstraat 1"),
        ("Stichting Open Deur ", "Laan van Meerdervoort 1"),
        ("Open Deur | ", "Rokin 1"),
        ("© 2024 Open Deur • ", "Rokin 1"),
        ("Open Deur - ", "Rokin 1"),
        ("Tel. 020 123 4567\n", "Rokin 1"),
        ("U vindt ons aan de ", "Van der Helstlaan 1"),
        ("Wij zitten in Breda. ", "Kerkstraat 1"),
        ("Kom langs bij ons. ", "Kerkstraat 1"),
        ("Visit us at ", "Science Park 904"),
    ],
)
def test_the_street_is_told_from_what_stands_before_it(before, street):
    assert read_addresses(f"{before}{street}, 3732 EK De Bilt", "", URL) == (["3732 EK"], [street])


@pytest.mark.parametrize(
    "rest",
    [
        "\n1058 BL Amsterdam",
        " 1058BL",
        ",\nNL-1058 BL Amsterdam",
        " | 1058 BL | Amsterdam",
        " • 1058\xa0BL Amsterdam",
        " (1058 BL) te Amsterdam",
        " te 1058 BL Amsterdam.",
        "\nPostcode en plaats: 1058 BL Amsterdam",
        ", 2e etage\n1058 BL Amsterdam",
    ],
)
def test_what_may_stand_between_a_street_and_its_postcode(rest):
    assert read_addresses(f"Curaçaostraat 5{rest}", "", URL) == (["1058 BL"], ["Curaçaostraat 5"])


@pytest.mark.parametrize(
    "text",
    [
        "Copyright 2024 BV Bakker",
        "Kerkstraat 5\n© 2024 BV Bakker",
        "Bakker 2019-2024 BV Bakker",
        "Hoofdstuk 3\n2024 BV Bakker",
        "Sinds 1998 NV",
        "ISO 9001 EN",
        "ISO 14001, 9001 EN Veiligheid",
        "2000 MB",
        "Windows 11, 2048 MB RAM",
        "Golf 7 1400 CC",
        "Op 3 mei 12 1200 AB",
        "1058 BL Amsterdam",
        "Kerkstraat 5\nOpen op zondag\n1058 BL Amsterdam",
        *(f"Kerkstraat 5, {code} Amsterdam" for code in ("1058 SA", "1058 SD", "1058 SS", "0158 BL", "1058 bl")),
        *(f"Kerkstraat 5, {code}" for code in ("11058 BL", "1058 BLA", "€1058 EX", "1058 KM/H")),
    ],
)
def test_what_only_looks_like_a_postcode(text):
    assert read_addresses(text, "", URL) == ([], [])


def test_a_unit_is_a_postcode_in_an_address():
    text = "Het Spoor 5, 3994 MB Houten\nKerkstraat 1\n2024 BV"
    assert read_addresses(text, "", URL) == (["3994 MB", "2024 BV"], ["Het Spoor 5", "Kerkstraat 1"])


def script(**thing):
    return f'<script type="application/ld+json">{json.dumps(thing)}</script>'


@pytest.mark.parametrize(
    ("html", "postcodes", "streets"),
    [
        (
            script(address={"@type": "PostalAddress", "postalCode": "SW1A 2AA", "streetAddress": "1 Mill Lane"}),
            ["SW1A 2AA"],
            ["1 Mill Lane"],
        ),
        (script(address={"postalCode": 75001}), ["75001"], []),
        (script(address={"postalCode": "1012kp", "streetAddress": "Rokin 1"}), [], []),
        (script(address={"streetAddress": "Kerkstraat 5, 3732EK De Bilt"}), ["3732 EK"], ["Kerkstraat 5"]),
        (script(destination={"@type": "DefinedRegion", "postalCode": "10115"}), [], []),
        (
            '<p itemscope itemtype="https://schema.org/PostalAddress"><b itemprop="streetAddress">Hauptstraße 1,</b>'
            '<b itemprop="postalCode">01067</b>',
            ["01067"],
            ["Hauptstraße 1"],
        ),
    ],
)
def test_declared_addresses_follow_those_in_the_text_once_each(html, postcodes, streets):
    text = "Rokin 1, 1012 KP Amsterdam\nRokin 1, 1012KP Amsterdam"
    assert read_addresses(text, html, URL) == (["1012 KP", *postcodes], ["Rokin 1", *streets])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Muster GmbH\nLindenstraße 12\n50674 Köln\nTel. 0221", "Lindenstraße 12, 50674 Köln, DE"),
        (
            "Muster AG, Berliner Str. 3a, D-60311 Frankfurt am Main Telefon: 069",
            "Berliner Str. 3a, 60311 Frankfurt am Main, DE",
        ),
        ("Am Alten Hafen 7-9 · 01067 Dresden", "Am Alten Hafen 7-9, 01067 Dresden, DE"),
        ("Mariahilfer Straße 12/3/5, 1070 Wien", "Mariahilfer Straße 12/3/5, 1070 Wien, AT"),
        ("Seegasse 4\n8001 Zürich\n+41 44 000 00 00", "Seegasse 4, 8001 Zürich, CH"),
        ("Seegasse 4\n8010 Graz\nÖsterreich", "Seegasse 4, 8010 Graz, AT"),
        ("Mainzer Landstr. 10-12\n60325 Frankfurt", "Mainzer Landstr. 10-12, 60325 Frankfurt, DE"),
        ("5 Oak Street\nFlorence, SC 29501", "5 Oak Street, Florence SC 29501, US"),
        ("Mill House, King Street West, Bath. BA1 2BT", "King Street West, Bath BA1 2BT, GB"),
        ("4 Mill Square / Nottingham / NG1 1HS", "4 Mill Square, Nottingham NG1 1HS, GB"),
        ("Seegasse 4, 8010 Graz", "Seegasse 4, 8010 Graz"),
        (
            "12 bis, rue du Moulin\nBP 123\n13100 Aix-en-Provence Cedex 1",
            "12 bis, rue du Moulin, 13100 Aix-en-Provence, FR",
        ),
        ("Rue de la Loi 16, B-1000 Bruxelles", "Rue de la Loi 16, 1000 Bruxelles, BE"),
        ("Kerkstraat 5 bus 2, 9000 Gent", "Kerkstraat 5, 9000 Gent, BE"),
        ("Kerkstraat 5, 3732 EK De Bilt", "Kerkstraat 5, 3732 EK De Bilt, NL"),
        ("C/ de Alcalá, 45, 3º B, 28014 Madrid", "C/ de Alcalá, 45, 28014 Madrid, ES"),
        ("Via Giuseppe Verdi, 8 - 20121 Milano (MI)", "Via Giuseppe Verdi, 8, 20121 Milano, IT"),
        ("Off Highway 12, 4500 NE Sandy Blvd, Portland, OR 97213", "4500 NE Sandy Blvd, Portland OR 97213, US"),
        ("1 W 5th Avenue, Suite 200\nNew York, New York 10001-1234", "1 W 5th Avenue, New York NY 10001-1234, US"),
        ("P.O. Box 12 Santa Fe, NM 87501", "P.O. Box 12, Santa Fe NM 87501, US"),
        ("Mill Ltd\n10 High Street\nNewbury\nBerkshire\nRG14 5AA", "10 High Street, Newbury RG14 5AA, GB"),
        ("221B Baker St, London NW16XE", "221B Baker St, London NW1 6XE, GB"),
    ],
)
def test_addresses_of_other_countries(text, expected):
    assert list(map(str, postal.read_addresses(text, "", URL))) == [expected]


@pytest.mark.parametrize(
    ("url", "html", "country"), [("https://a.ch/", "", "CH"), (URL, "<html lang=fr-BE>", "BE"), (URL, "", "")]
)
def test_the_page_settles_the_country(url, html, country):
    assert [each.country for each in postal.read_addresses("Rue du Lac 3, 1400 Ville", html, url)] == [country]


@pytest.mark.parametrize(
    "text",
    [
        "Platz 3, 12000 Zuschauer",
        "Seit 1998 Meisterbetrieb, über 25000 Kunden",
        "12 Main Street, Portland, OR 10001",
        "Calle Mayor 3, 99999 Madrid",
        "Order A1 2BB today",
        "Racing Game 5 2021 VW Golf",
    ],
)
def test_what_only_looks_like_an_address(text):
    assert postal.read_addresses(text, "", URL) == []


@pytest.mark.parametrize(
    ("text", "vat", "company"),
    [
        ("USt-IdNr.: DE 136 695 976, Amtsgericht Köln HRB 12345", ["DE136695976"], ["HRB12345"]),
        ("USt-IdNr.: DE 136 695 977", [], []),
        ("IBAN DE89 3704 0044 0532 0130 00", [], []),
        ("BTW NL004495445B01\nKvK-nummer: 12345678", ["NL004495445B01"], ["12345678"]),
        ("VAT No. 980 7806 84. Company number 01234567", ["GB980780684"], ["01234567"]),
        ("P.IVA 00743110157", ["IT00743110157"], []),
        ("SIREN : 404 833 048, TVA FR 40 303 265 045", ["FR40303265045"], ["404833048"]),
        ("UID: ATU13585627, FN 122119 m", ["ATU13585627"], ["122119m"]),
        ("CHE-107.787.577 IVA", ["CHE107787577IVA"], ["CHE107787577"]),
        ("Call 0221 12345678", [], []),
    ],
)
def test_vat_and_company_numbers_are_checked(text, vat, company):
    assert read_numbers(text) == (vat, company)
