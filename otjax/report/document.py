"""A page as one self-contained HTML file."""

import html

from otjax.report.page import Page

_STYLE = """
body { font: 15px/1.5 "Charis SIL", "Noto Sans", "DejaVu Sans", system-ui, sans-serif;
  color: #1c1c1c; background: #fff; max-width: 90rem; margin: 2rem auto; padding: 0 1rem }
h3 { margin-top: 1.6rem }
h2 { border-bottom: 1px solid #ccc; margin-top: 2.2rem }
p { margin: .4rem 0 }
pre { white-space: pre-wrap; overflow-wrap: anywhere }
img { max-width: 100% }
.scroll { overflow-x: auto }
table { border-collapse: collapse; margin: 1rem 0; font-variant-numeric: tabular-nums }
caption { text-align: left; font-weight: 600; white-space: nowrap }
th, td { padding: 2px 10px; white-space: nowrap }
thead th { border-bottom: 1px solid #888 }
table:not(.tableau) tbody tr:nth-child(even) { background: #f4f4f4 }
"""


def document(title: str, page: Page) -> str:
    name = html.escape(title)
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{name}</title><style>{_STYLE}</style></head>\n"
        f"<body><h1>{name}</h1>\n{page.html()}\n</body></html>\n"
    )
