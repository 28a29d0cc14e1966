"""Recognises credentials in text. Standard library only, since hooks use it too."""

import re

from engrain.errors import SecretRefused

_TOKENS = re.compile(
    r"""(?<![A-Za-z0-9])(?:
        (?:AKIA|ASIA)[0-9A-Z]{16}(?![0-9A-Za-z])
      | gh[pousr]_[A-Za-z0-9]{30,} | github_pat_\w{40,} | gl(?:pat|dt|rt|ptt)-[\w-]{20,}
      | xox[abeprs]-[\w-]{16,} | xapp-\d-[\w-]{20,} | hooks\.slack\.com/services/T\w+/B\w+/\w{20,}
      | [sr]k_(?:live|test)_[A-Za-z0-9]{16,} | whsec_[A-Za-z0-9]{24,}
      | sk-(?:ant|proj|svcacct|admin|or)-[\w-]{32,} | sk-[A-Za-z0-9]{20,}
      | AIza[\w-]{35} | ya29\.[\w-]{30,} | GOCSPX-[\w-]{24,}
      | (?:npm|hf|gsk|r8|shpat|shpss|lin_api|ntn|sbp|dop_v1|dckr_pat)_[A-Za-z0-9]{26,} | dapi[0-9a-f]{32}
      | pypi-AgE[\w-]{40,} | SG\.[\w-]{20,}\.[\w-]{30,} | hvs\.[\w-]{24,} | AGE-SECRET-KEY-1[0-9A-Z]{50,}
      | \d{8,10}:AA[\w-]{33} | discord(?:app)?\.com/api/webhooks/\d+/[\w-]{60,} | SK[0-9a-f]{32}(?!\w)
      | engrain_pat_[\w-]{30,}
      | (?<![_-])eyJ[\w-]{10,2000}\.eyJ[\w-]{10,}\.[\w-]{16,}
    )""",
    re.VERBOSE | re.ASCII,
)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\n|[\w-]{1,20}: [^\n]{0,80}\n){0,40}[A-Za-z0-9+/]{16}"
    r"|^-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----\s*\Z|PuTTY-User-Key-File-\d: "
)
_URL_PASSWORD = re.compile(r"://[^\s/:@]{0,100}:([^\s/@]{1,200})@[\w\[]")
_URL_TOKEN = re.compile(r"://([\w-]{20,200}):?@\w")
_UNQUOTED_PASSWORD = re.compile(
    r"(?:\b[A-Z_]*(?:PASSWORD|PASSWD)=|^(?i:password|passwd)[ \t]*[:=][ \t]*(?=\S+$))([a-zA-Z]{8,200})(?![\w.(\[-])",
    re.M,
)
_AUTHORIZATION = re.compile(r"\b(?:Bearer|(?i:authorization\W{1,4}(?:bearer|basic|token))) +([\w.~+/=-]{16,})")
_PASSWORD_IN_PLACE = re.compile(
    r"\b(?:mysql\w*|mariadb) [^\n]{0,200}?(?<= )-p(\S{6,200})"
    r"|\bcurl [^\n]{0,200}?(?<= )(?:-u|--user) [\w.@-]{1,100}:(\S{6,200})"
    r"|\bsshpass -p ?(\S{6,200})|<[Pp]assword>([^\s<]{6,200})</"
)
_KEY_IN_PLACE = re.compile(
    r"(?:(?i:password|secret|token|(?:api|access|secret)[ _-]?key) |\b[A-Z][A-Z0-9_]{0,60}_KEY=[\"']?|[?&]sig=)"
    r"([\w+/%-]{12,200})(?![\w(])"
)
_PASSWORD_NAMES = r"pass(?:word|wd|phrase)|pwd|(?<=_)pass"
_KEY_NAMES = (
    r"secret(?:_key_base)?|token|(?:api|access|secret|private|auth|account|signing|encryption|license)[ _-]?key"
)
_ASSIGNED = re.compile(
    rf"""(?:(?P<password>{_PASSWORD_NAMES})|{_KEY_NAMES})["'*`]{{0,2}}
        (?: [ \t]{{0,4}}(?P<sign>:=|=>|[:=])\**[ \t]{{0,4}}
          | (?:\ (?:for|of|on|to)(?:\ [\w.@-]{{1,40}}){{1,4}}?)?(?:\ (?:is|was)(?:\ now)?:?|:)\ | (?<=--password)\ )
        (?P<quote>["'`]?)(?P<value>[^\s"'`]{{4,200}})""",
    re.VERBOSE | re.IGNORECASE,
)
_PLACEHOLDER = re.compile(
    r"^[$%<{\[(*.…]|\.\.\.|…|xxxx|\*\*\*|example|placeholder|redacted|change-?_?me|dummy|\byour|_here|-here"
    r"|^(?:my[_-]?)?(?:pass(?:word|wd)?|pwd|secret|token|pw|none|null|true|false|test|user|postgres|string)$",
    re.IGNORECASE,
)
_REFERENCE = re.compile(
    r"^(?:[~.]{0,2}/[\w./-]+|\w+://.*|(?:[a-z_.-]+/)+[\w.-]+|[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+|[A-Za-z_][\w.]*[(\[].*"
    r"|[A-Za-z_]+(?:\.[A-Za-z_]\w*)+|[a-z]+:[a-z][\w/:.#-]*|\d+-[a-z]+"
    r"|(?i:(?:(?:scram|hmac|pbkdf2)-){0,2}(?:sha|aes|rsa|[hre]s|argon|pbkdf|base|utf)-?\d+[a-z-]*)"
    r"|sha\d+:[0-9a-f]+|[A-Za-z]:\\.*|1Password[a-z-]*)$"
)
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_MADE_OF_WORDS = re.compile(r"(?:[A-Z]{0,5}+[a-z]{2,}+|[A-Z]{2,}+|[A-Z]?\d++|[_/-])++")
# As in `token: OAuth2AccessToken`, which switches case as often as a key does.
_TYPE_NAME = re.compile(r"(?=.*(?:Auth|Credential|Key|Secret|Token))[A-Z]\w*[A-Z][a-z]{2,}")
_PLACES = ("mysql", "mariadb", "curl ", "sshpass", "<password>")
_CLUES = ("pass", "pwd", "secret", "token", "key", "sig=")


def find_secret(text: str) -> str | None:
    """What sort of credential `text` seems to hold, if any."""
    if _PRIVATE_KEY.search(text):
        return "a private key"
    if any(_is_random(match[0]) for match in _TOKENS.finditer(text)):
        return "an access token"
    if any(not _PLACEHOLDER.search(match[1]) for match in _URL_PASSWORD.finditer(text)):
        return "a URL with a password"
    if any(_is_key(match[1]) for match in _URL_TOKEN.finditer(text)):
        return "a URL with a token"
    lowered = text.lower()
    if any(place in lowered for place in _PLACES) and any(
        _is_password(match[match.lastindex or 0].strip("\"'`"), False) for match in _PASSWORD_IN_PLACE.finditer(text)
    ):
        return "a password"
    if "passw" in lowered and any(_is_bare_password(match[1]) for match in _UNQUOTED_PASSWORD.finditer(text)):
        return "a password"
    if ("bearer" in lowered or "authorization" in lowered) and any(
        _is_key(match[1]) for match in _AUTHORIZATION.finditer(text)
    ):
        return "an access token"
    if any(clue in lowered for clue in _CLUES):
        if any(_is_generated(match[1]) for match in _KEY_IN_PLACE.finditer(text)):
            return "a secret key"
        for match in _ASSIGNED.finditer(text):
            value = match["value"] if match["quote"] else match["value"].rstrip(".,;:)]}")
            if match["password"] and _is_password(
                value, literal=bool(match["sign"] and match["quote"] in "\"'" and match["quote"])
            ):
                return "a password"
            is_type = match["sign"] == ":" and not match["quote"] and _TYPE_NAME.fullmatch(value)
            if _is_key(value) and not is_type:
                return "a secret key"
    return None


def refuse_secrets(text: str, where: str) -> None:
    if sort := find_secret(text):
        raise SecretRefused(
            f"{where} seems to hold {sort}, so nothing was saved. Remove it, or write a placeholder such as "
            "${NAME} and say where the value is kept."
        )


def _is_random(value: str) -> bool:
    return len(set(value[-16:])) > 4 and not re.search(r"example|xxxxx|placeholder|redacted", value, re.IGNORECASE)


def _stands_for_something(value: str) -> bool:
    return bool(_PLACEHOLDER.search(value) or _REFERENCE.match(value))


def _is_password(value: str, literal: bool) -> bool:
    if len(value) < 6 or _stands_for_something(value):
        return False
    has_letter = any(character.isalpha() for character in value)
    unwordly = re.search(r"[\d!@#$%^&*+]", value) or len(re.findall(r"[a-z][A-Z]", value)) > 2
    return literal or bool(unwordly and (has_letter or value.isdigit())) or value.count("-") >= 3


def _is_bare_password(word: str) -> bool:
    """Letters alone, as the whole value of a variable. Types, and words that describe a password, are not one."""
    return not (_stands_for_something(word) or re.search(r"^(?:Secret|[Oo]ptional)|(?:ed|ory|ble)$|^[A-Z]+$", word))


def _is_generated(value: str) -> bool:
    """Stricter than `_is_key`, for where no sign says that a value follows: hashes, names and words do not count."""
    mixed = all(re.search(sort, value) for sort in ("[a-z]", "[A-Z]")) and not _MADE_OF_WORDS.fullmatch(value)
    return mixed and _is_key(value)


def _is_key(value: str) -> bool:
    if len(value) < 12 or _stands_for_something(value):
        return False
    if _UUID.fullmatch(value):
        return True  # a bare UUID passes; this one was named as a key
    # Generated keys keep switching between digits and cases; names and words do not.
    switches = len(re.findall(r"[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])", value))
    return _is_random(value) and switches >= max(3, len(value) // 6)
