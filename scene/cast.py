"""Reads and writes the `@name` that gives a cue to a character."""

import re
from typing import Any, NamedTuple

from .characters import find_armature

MENTION_PATTERN = re.compile(r'(?<![^\s:])@(?:"(?P<quoted>[^"]+)"|(?=\S))')
# Blender appends a suffix such as .001 to make the name of a strip, or of an object, unique.
SUFFIX_PATTERN = re.compile(r"\.\d{3}$")
NAME_END_PATTERN = re.compile(r"[\s,#]|$|\.\d{3}$")


class Mentions(NamedTuple):
    text: str  # without the mentions
    names: tuple[str, ...]  # of the armatures
    unknown_names: tuple[str, ...]


def _find_named_object(scene: Any, text: str) -> Any:
    """The character, or the part of one, whose name is the longest start of `text`."""
    objects = [
        obj
        for obj in scene.objects
        if text[: len(obj.name)].casefold() == obj.name.casefold()
        and NAME_END_PATTERN.match(text, len(obj.name))
        and find_armature(obj)
    ]
    return max(objects, key=lambda obj: (len(obj.name), text.startswith(obj.name)), default=None)


def split_mentions(scene: Any, text: str) -> Mentions:
    """A name may have spaces and any letter case. In quotes, it is exactly what they enclose."""
    names, unknown_names = [], []
    while match := MENTION_PATTERN.search(text):
        following = match["quoted"] or text[match.end() :]
        obj = _find_named_object(scene, following)
        name = obj.name if obj else following.split()[0] if following.strip() else following
        if obj and (not match["quoted"] or len(name) == len(following)):
            names.append(find_armature(obj).name)
        else:
            unknown_names.append(match["quoted"] or name)
        end = match.end() + (0 if match["quoted"] else len(name))
        text = text[: match.start()].rstrip() + text[end:]
    return Mentions(text, tuple(dict.fromkeys(names)), tuple(unknown_names))


def format_mentions(names: tuple[str, ...], *, quoted: bool = False) -> str:
    """With a leading space, or empty if there are no `names`."""
    return "".join(f' @"{name}"' if quoted else f" @{name}" for name in names)


def protect_strip_name(scene: Any, name: str, is_taken: bool) -> str:
    """`name`, with quotes wherever a suffix from Blender could name another character."""
    text, names, _ = split_mentions(scene, name)
    stems = [SUFFIX_PATTERN.sub("", obj.name) for obj in scene.objects if obj.type == "ARMATURE"]
    has_namesake = any(stems.count(SUFFIX_PATTERN.sub("", item)) > 1 for item in names)
    if not (names and (is_taken or has_namesake)):
        return name
    # Blender replaces whatever follows the last dot, even inside the quotes.
    suffix = ".001" if "." in "".join(names) else ""
    return text + format_mentions(names, quoted=True) + suffix
