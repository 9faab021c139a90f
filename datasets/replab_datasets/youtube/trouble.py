"""What a failed download means."""

import re
from enum import Enum, auto


class Trouble(Enum):
    RATE_LIMIT = auto()
    BOT_CHECK = auto()
    SHUT_OUT = auto()  # YouTube refuses us every video
    UNREACHABLE = auto()
    UNAVAILABLE = auto()  # said of some videos that are gone, and of every video to a blocked account
    BLOCKED = auto()  # the video exists, but not for this country or without an account
    GONE = auto()
    UNFIT = auto()  # live, or past our limits
    SET_UP = auto()
    UNKNOWN = auto()


class DownloadFailed(Exception):
    def __init__(self, trouble: Trouble, reason: str) -> None:
        super().__init__(reason)
        self.trouble = trouble


NO_RUNTIME = "No supported JavaScript runtime"
EXPIRED_COOKIES = "cookies are no longer valid"

# In this order, since a rate limit and a blocked video can also say "unavailable".
_SIGNS = {
    Trouble.RATE_LIMIT: "try again later|HTTP Error 429",
    Trouble.BOT_CHECK: "not a bot|captcha",
    Trouble.SHUT_OUT: r"IP is likely being blocked|Unable to download API page: HTTP Error (403|5\d\d)",
    Trouble.UNAVAILABLE: "This content isn.t available",
    Trouble.BLOCKED: "(available|blocked it) in your country|confirm your age|members-only|channel's members",
    Trouble.GONE: "Private video|video is private|has been removed|has been terminated|no longer available"
    "|Video (is )?unavailable|video is not available",
    Trouble.SET_UP: "No space left",
    Trouble.UNREACHABLE: "TransportError|ProxyError|SSLError|CertificateVerifyError|timed out"
    "|Failed to resolve|Connection (refused|reset|aborted)|Network is unreachable",
}


def trouble_in(message: str) -> Trouble:
    found = (trouble for trouble, signs in _SIGNS.items() if re.search(signs, message, re.IGNORECASE))
    return next(found, Trouble.UNKNOWN)
