"""An extractor for `--addon` that adds phone numbers, fax numbers and e-mail addresses to each page's record."""

import re
from urllib.parse import unquote

from pigcrawl import FileExtractor

# After nine digits, a number continues only across one separator: " / " starts another number, and "9:00" is a time.
NUMBER = r"(\(?\+?\d(?:[ ()./–-]{0,3}\d){6,8}(?:[ .-]?\d(?!\d?:)){0,6})"
# The text between a label and its number, as in "Tel. nr.: ", perhaps with the number on the next line.
THEN = r"(?:[ .-]{0,2}(?:nummer|number|nr|no))?[\s.:)]{0,4}"
PHONE = re.compile(
    r"\b(?:t[eé]l(?:[eé](?:fo+no?|phone))?|phone|mobi(?:el|le?)|mob|gsm|bel(?: ons)?(?: op)?|call(?: us)?(?: on| at)?"
    rf"|(?<!\S)(?-i:[TM]))(?: ?/ ?fax)?{THEN}{NUMBER}",
    re.I,
)
FAX = re.compile(rf"\b(?:(?:tele)?fax|t[eé]l[eé]copie|(?<!\S)(?-i:F)){THEN}{NUMBER}", re.I)
EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24}\b")
IMAGE = re.compile(r"\.(?:png|jpe?g|gif|webp|avif|svg)$", re.I)
DATE = re.compile(r"\d\d?[./-]\d\d?[./-]\d{4}\b|\d{4}-\d\d-\d\d\b")


class Contacts(FileExtractor):
    """An extractor of contact details. Numbers keep only digits and any +: "+31 (0)20-123 4567" is "+31201234567"."""

    def _extract_phone(self) -> list[str]:
        # Pages link fax numbers with tel: too, often with the country code added, so compare the last eight digits.
        faxes = {fax[-8:] for fax in self._extract_fax()}
        linked = {number for number in numbers(re.findall(NUMBER, self.links("tel:"))) if number[-8:] not in faxes}
        return sorted(linked | numbers(PHONE.findall(self.text)))

    def _extract_fax(self) -> list[str]:
        return sorted(numbers(FAX.findall(self.text) + re.findall(NUMBER, self.links("fax:"))))

    def _extract_email(self) -> list[str]:
        found = EMAIL.findall(f"{self.text}\n{self.links('mailto:')}")
        return sorted({address.lower() for address in found if not IMAGE.search(address)})

    def links(self, scheme: str) -> str:
        """Return the targets of the page's links with this scheme, one on each line."""
        targets = (str(link["href"]).strip() for link in self.soup.select(f'a[href*="{scheme}" i]'))
        wanted = (target[len(scheme) :] for target in targets if target.lower().startswith(scheme))
        return "\n".join(unquote(target.partition("?")[0]) for target in wanted)


def numbers(written: list[str]) -> set[str]:
    return {re.sub(r"(?<=\d) ?\(0\)|[^\d+]", "", number) for number in written if not DATE.match(number)}
