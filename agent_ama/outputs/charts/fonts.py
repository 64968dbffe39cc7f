"""The installed fonts that can draw a picture's words, in whatever script they are."""

from contextlib import suppress

from matplotlib.font_manager import FontProperties, findSystemFonts, fontManager
from matplotlib.ft2font import FT2Font

OWN_FONT = "DejaVu Sans"


def fonts_for(text: str) -> tuple[list[str], set[str]]:
    """The families to draw it with, matplotlib's own first; and the characters that none has."""
    lacking = set(filter(str.isprintable, text))
    lacking -= _drawn_by(OWN_FONT, lacking)
    if not lacking:
        return [OWN_FONT], lacking
    drawn = {family: _drawn_by(family, lacking) for family in _installed_families()}
    families = [OWN_FONT]
    while any(lacking & characters for characters in drawn.values()):
        best = max(drawn, key=lambda family: (len(lacking & drawn[family]), "Sans" in family))
        families.append(best)
        lacking -= drawn[best]
    return families, lacking


def _installed_families() -> list[str]:
    # matplotlib lists the fonts once and keeps that list, so it misses any installed since.
    for path in set(findSystemFonts()) - {font.fname for font in fontManager.ttflist}:
        with suppress(OSError, RuntimeError, ValueError):  # Such as a font of bitmaps.
            fontManager.addfont(path)
    families = {font.name for font in fontManager.ttflist}
    # A font of last resort has a box for every character.
    return sorted(family for family in families if "LastResort" not in family.replace(" ", ""))


def _drawn_by(family: str, characters: set[str]) -> set[str]:
    try:
        path = fontManager.findfont(FontProperties(family=[family]), fallback_to_default=False)
        font = FT2Font(path, face_index=path.face_index)
    except (OSError, RuntimeError, ValueError):  # It has been removed, or is damaged.
        return set()
    return {character for character in characters if font.get_char_index(ord(character))}
