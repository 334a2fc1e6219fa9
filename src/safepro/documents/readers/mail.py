"""An email: its headers, each alternative of its body, and its attachments."""

import email
import email.policy
from email.errors import InvalidBase64LengthDefect
from email.message import Message

from safepro.documents.readers import text
from safepro.documents.reading import Reading, Unreadable, one_line

_ENCODING_HEADERS = {"mime-version", "content-type", "content-transfer-encoding", "content-disposition"}


def read(content: bytes, out: Reading) -> None:
    _read_message(
        email.message_from_bytes(content.removeprefix(b"\xef\xbb\xbf"), policy=email.policy.default), out
    )


def _read_message(message: Message, out: Reading) -> None:
    for name, value in message.raw_items():
        if name.lower() not in _ENCODING_HEADERS:
            out.words(one_line(f"{name}: {_header(value)}"))
    payload = message.get_payload()
    if not isinstance(payload, list):
        _read_body(message, out)
        return
    out.paragraphs(message.preamble or "", "preamble")
    for part in payload:
        assert isinstance(part, Message)
        with out.attempt(part.get_filename("body")):
            if message.get_content_maintype() == "message":
                out.line("[attached message]")
            _read_message(part, out)
    out.paragraphs(message.epilogue or "", "epilogue")


def _header(value: str) -> str:
    """Decode a header as free text. Parsing it as addresses or a date would drop any malformed part."""
    value = text.decode(value.encode(errors="surrogateescape"))
    return str(email.policy.default.header_factory("subject", one_line(value)))


def _read_body(part: Message, out: Reading) -> None:
    content = part.get_payload(decode=True)
    assert isinstance(content, bytes)
    if any(isinstance(defect, InvalidBase64LengthDefect) for defect in part.defects):
        raise Unreadable("corrupt")  # the email library returned the base64 text without decoding it
    name = part.get_filename()
    if name or part.get_content_maintype() not in {"text", "multipart"}:
        out.embedded(content, name or f"attachment {out.count_part()}", "attachment")
    elif part.get_content_subtype() == "html":
        from safepro.documents.readers.markup import write_html

        out.line("[HTML body]")
        write_html(text.decode(content, part.get_content_charset()), out)
    else:
        text.write(text.decode(content, part.get_content_charset()), out)
