"""Postcodes and streets, from a page's text and from what it declares."""

import json

import pytest

from pigcrawl.extract.records.postal import read_addresses

URL = "https://a.test/"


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
