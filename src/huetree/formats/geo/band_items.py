"""What the values of bands mean, as GDAL stores it in a TIFF."""

from collections.abc import Iterable

# Each role's name, and the value that goes without saying.
ROLES = {
    "scale": ("SCALE", 1),
    "offset": ("OFFSET", 0),
    "unittype": ("UNITTYPE", ""),
    "description": ("DESCRIPTION", ""),
}


def band_items(*values_by_role: Iterable[object]) -> str | None:
    """`Tags.band_items`, from the scale, offset, unit and name of each band. Any may be None."""
    from html import escape

    # GDAL escapes a value twice.
    items = "".join(
        f'<Item name="{name}" sample="{band}" role="{role}">{escape(escape(str(value)))}</Item>'
        for (role, (name, usual)), values in zip(ROLES.items(), values_by_role, strict=True)
        for band, value in enumerate(values)
        if value not in (None, usual)
    )
    return f"<GDALMetadata>{items}</GDALMetadata>" if items else None
