"""The two kinds of question that the market can show: a page of HTML, or the address of one."""

from typing import NamedTuple
from urllib.parse import urlsplit
from xml.etree.ElementTree import ParseError

from turkseq.market.errors import Refusal
from turkseq.mturk.parts import parse_xml
from turkseq.mturk.question import ASTRAL, OWN_QUESTION_BYTES

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Page(NamedTuple):
    html: str | None
    url: str | None
    height: int  # pixels, or 0 to fit the window


def read_page(question: str) -> Page:
    if (size := len(question.encode())) > OWN_QUESTION_BYTES:
        raise _unusable(f"It has {size} bytes, and the most is {OWN_QUESTION_BYTES}.")
    if astral := ASTRAL.search(question):
        raise _unusable(f"Write the character U+{ord(astral[0]):X} as an HTML character reference.")
    try:
        root = parse_xml(question)
        height = int(root.findtext("{*}FrameHeight", "0"))
        url = root.findtext("{*}ExternalURL", "").strip()
        address = urlsplit(url)
        reachable = address.hostname and address.port != 0 and " " not in address.netloc
    except (ParseError, ValueError) as error:
        raise _unusable(f"There was an error parsing the XML question: {error}.") from error
    kind = root.tag.rpartition("}")[2]
    if kind == "HTMLQuestion":
        if not (html := root.findtext("{*}HTMLContent", "").strip()):
            raise _unusable("An HTMLQuestion needs HTMLContent.")
        return Page(html, None, height)
    if kind == "ExternalQuestion":
        schemes = ("http", "https") if address.hostname in _LOOPBACK else ("https",)
        if not reachable or address.scheme not in schemes:
            raise _unusable("An ExternalURL must be a whole address that uses HTTPS.")
        return Page(None, url, height)
    raise _unusable(f"This market shows HTMLQuestion and ExternalQuestion, but not {kind}.")


def _unusable(cause: str) -> Refusal:
    return Refusal(
        "ParameterValidationError", f"{cause} The value is not valid for the parameter QuestionXML."
    )
