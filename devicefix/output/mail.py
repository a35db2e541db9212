"""Wraps a diff as the mail that `git am` reads."""

from __future__ import annotations

import binascii
import re
from email.header import Header
from email.utils import formataddr, formatdate

_MAILBOX_LINE = f"From {'0' * 40} Mon Sep 17 00:00:00 2001"  # git's fixed mark of a patch
# `git am` takes such a line of a message for the start of the diff, or of the next mail.
_MISREAD = re.compile(r"^(?=---|diff -|Index: |From[ :]|Subject:|Date:)", re.MULTILINE)


def patch_mail(message: str, author: tuple[str, str], diff: bytes, place: str) -> bytes:
    """`place` is the patch's place in its series, such as "1/3"."""
    subject, _, reason = message.strip().partition("\n")
    body = _MISREAD.sub(" ", reason.strip()).encode(errors="replace") + b"\n---\n" + diff
    # `git am` strips carriage returns from a plain mail, after which the patch does not apply.
    quoted = b"\r" in body
    if quoted:
        lines = body.split(b"\n")
        body = b"\n".join(binascii.b2a_qp(line, istext=False) for line in lines)
    name, address = author
    headers = (
        _MAILBOX_LINE,
        f"From: {formataddr((name, address)) if address.isascii() else f'{name} <{address}>'}",
        f"Date: {formatdate(localtime=True)}",
        f"Subject: [PATCH {place}] {subject if subject.isascii() else Header(subject).encode()}",
        "MIME-Version: 1.0",
        "Content-Type: text/plain; charset=UTF-8",
        f"Content-Transfer-Encoding: {'quoted-printable' if quoted else '8bit'}",
    )
    return "\n".join(headers).encode() + b"\n\n" + body
