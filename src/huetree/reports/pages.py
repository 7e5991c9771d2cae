"""Self-contained HTML pages from the templates in this folder."""

from base64 import b64encode

from jinja2 import Environment, PackageLoader, StrictUndefined


def render(template: str, **values: object) -> str:
    """Fill a template. Every value is escaped, so a user's text stays text."""
    loader = PackageLoader("huetree.reports")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    return environment.get_template(template).render(values)


def png_address(data: bytes) -> str:
    """An address that holds the PNG file itself."""
    return f"data:image/png;base64,{b64encode(data).decode()}"
