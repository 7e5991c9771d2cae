"""Self-contained HTML pages from the templates in this folder."""

from base64 import b64encode

from jinja2 import Environment, PackageLoader, StrictUndefined


def render(template: str, **values: object) -> str:
    """Fill a template. Every value is escaped, so a user's text stays text."""
    loader = PackageLoader("huetree.reports")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template(template).render(values)


def data_url(data: bytes, media_type: str) -> str:
    """An address that holds the file itself."""
    return f"data:{media_type};base64,{b64encode(data).decode()}"
