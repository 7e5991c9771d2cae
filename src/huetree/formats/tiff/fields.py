"""Between a TIFF's fields and `Tags`: resolution, rights, georeferencing and spacing."""

import re
from typing import Any

import tifffile

from huetree.formats.picture import (
    GEO_TYPES,
    UNITS_PER_INCH,
    GeoField,
    Spacing,
    Tags,
    geo_field,
    resolution,
    spacing,
)

ARTIST, COPYRIGHT, GDAL_METADATA, GDAL_NODATA = 315, 33432, 42112, 42113
# Of GDAL's items, these say what a band's values mean. Others, such as statistics, go stale.
BAND_ITEM = re.compile(
    r'<Item [^<>]*role="(?:scale|offset|unittype|description)"[^<>]*>[^<]*</Item>'
)


def tags_of(page: tifffile.TiffPage) -> Tags:
    dpi = None
    if "XResolution" in page.tags and page.resolutionunit in UNITS_PER_INCH:
        factor = UNITS_PER_INCH[page.resolutionunit]
        dpi = resolution(*(dots * factor for dots in page.resolution))
    items = "".join(BAND_ITEM.findall(_text(page, GDAL_METADATA) or ""))
    return Tags(
        bytes(page.iccprofile) if page.iccprofile else None,
        dpi=dpi,
        copyright=_text(page, COPYRIGHT),
        artist=_text(page, ARTIST),
        geo=tuple(_stored(page, code) for code in GEO_TYPES if code in page.tags),
        no_data=_no_data_of(page),
        band_items=f"<GDALMetadata>{items}</GDALMetadata>" if items else None,
        spacing=_spacing_of(page),
    )


def options_for(tags: Tags) -> dict[str, Any]:
    """The arguments that have tifffile write these tags."""
    texts = {ARTIST: tags.artist, COPYRIGHT: tags.copyright, GDAL_METADATA: tags.band_items}
    if tags.no_data is not None:
        texts[GDAL_NODATA] = str(tags.no_data)
    fields = [(code, "s", 0, text.encode(errors="replace")) for code, text in texts.items() if text]
    options: dict[str, Any] = {
        "iccprofile": tags.icc,
        "extratags": fields + [_written(field) for field in tags.geo],
    }
    if tags.dpi:
        options |= {"resolution": tags.dpi, "resolutionunit": "inch"}
    elif tags.spacing:
        # TIFF has no unit below the centimetre. ImageJ's way round that is the best known.
        unit = tags.spacing.unit.encode("unicode_escape").decode().replace(r"\x", r"\u00")
        *depths, down, across = tags.spacing.steps
        between_planes = "".join(f"spacing={depth!r}\n" for depth in depths)
        options |= {
            "resolution": (1 / across, 1 / down),
            "resolutionunit": "none",
            "description": f"ImageJ=1.11a\nunit={unit}\n{between_planes}",
        }
    return options


def stack_of(page: tifffile.TiffPage) -> tuple[int, int]:
    """How many planes and channels ImageJ, OME or tifffile say that the file has, or else 1."""
    text = page.description

    def number(pattern: str) -> int:
        found = re.search(pattern.replace("#", r"(\d{1,9})"), text)
        return int(found[1]) if found else 1

    if text.startswith("ImageJ="):
        return number(r"\nimages=#"), number(r"\nchannels=#")
    channels = number(r'"shape": \[#') if '"axes": "CYX"' in text else number(r'SizeC="#"')
    return 1, channels


def _text(page: tifffile.TiffPage, code: int) -> str | None:
    value = page.tags.valueof(code)
    return value if isinstance(value, str) and value else None


def _stored(page: tifffile.TiffPage, code: int) -> GeoField:
    field = page.tags[code]
    if GEO_TYPES[code] == "B":
        # Keys point into this text by bytes, so it must not be decoded or trimmed.
        file = page.parent.filehandle
        file.seek(field.valueoffset)
        return code, tuple(file.read(min(field.count, file.size)))
    return geo_field(code, field.value)


def _written(field: GeoField) -> tuple[int, str, int, Any]:
    code, values = field
    kind = GEO_TYPES[code]
    return (
        code,
        kind.replace("B", "s"),
        len(values),
        bytes(map(int, values)) if kind == "B" else values,
    )


def _no_data_of(page: tifffile.TiffPage) -> float | None:
    # tifffile's own `nodata` is 0 for the least float32, which is the commonest such value.
    text = (_text(page, GDAL_NODATA) or "").strip().replace(",", ".")
    try:
        # A float cannot hold every 64-bit integer.
        return int(text) if re.fullmatch(r"-?\d{1,20}", text) else float(text)
    except ValueError:
        return None


def _spacing_of(page: tifffile.TiffPage) -> Spacing | None:
    """The size of a pixel, as ImageJ or OME state it on the first page."""
    text = page.parent.pages.first.description
    if text.startswith("ImageJ=") and (unit := re.search(r"^unit=(.+)$", text, re.M)):
        name = re.sub(r"\\u([0-9A-Fa-f]{4})", lambda code: chr(int(code[1], 16)), unit[1])
        across, down = page.resolution
        return spacing((1 / down, 1 / across), name) if across and down else None
    sizes = [
        re.search(rf'PhysicalSize{axis}="(\d*\.?\d+(?:[eE][-+]?\d+)?)"', text) for axis in "YX"
    ]
    if all(sizes):
        unit = re.search(r'PhysicalSizeXUnit="([^"]+)"', text)
        return spacing([size[1] for size in sizes if size], unit[1] if unit else "µm")
    return None
