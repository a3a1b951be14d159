"""The ids under which things are stored. They must not change from release to release."""

import hashlib
import json
from dataclasses import MISSING, fields, is_dataclass
from typing import Any


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


def identity(options: Any) -> dict[str, Any]:
    """A dataclass's fields, for a digest.

    Its FIRST_FIELDS always count. A field added later counts only when it is not at its default,
    so adding one changes no stored id.
    """
    found = {}
    for one in fields(options):
        value = getattr(options, one.name)
        default = one.default if one.default_factory is MISSING else one.default_factory()
        if one.name in options.FIRST_FIELDS or value != default:
            found[one.name] = identity(value) if is_dataclass(value) else value
    return found
