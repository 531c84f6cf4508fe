"""Users' text in LaTeX."""

from collections.abc import Sequence

from otjax.report.page import printable

_SPECIAL = {
    **{mark: "\\" + mark for mark in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
    "'": r"\textquotesingle{}",
    "`": r"\textasciigrave{}",
    # These would join into dashes and low quotation marks.
    "-": "-{}",
    ",": ",{}",
}

# DejaVu and the SIL fonts have the IPA; the default font does not.
_PREAMBLE = r"""% Compile with xelatex or lualatex.
\documentclass{article}
\usepackage[landscape,margin=15mm]{geometry}
\usepackage{fontspec,pifont,graphicx}
\usepackage[table]{xcolor}
\usepackage{arydshln}
\IfFontExistsTF{Charis SIL}{\setmainfont{Charis SIL}}{%
  \IfFontExistsTF{Doulos SIL}{\setmainfont{Doulos SIL}}{%
    \IfFontExistsTF{DejaVu Serif}{\setmainfont{DejaVu Serif}}{\setmainfont{Times New Roman}}}}
\newcommand{\fitted}[1]{\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{#1}}
\setlength{\parindent}{0pt}
\setlength{\parskip}{\baselineskip}
"""


def escape(label: str) -> str:
    return printable(label).translate(str.maketrans(_SPECIAL))


def document(tables: Sequence[str]) -> str:
    body = "\n\n".join(f"\\fitted{{%\n{table}}}" for table in tables)
    return f"{_PREAMBLE}\\begin{{document}}\n\n{body}\n\n\\end{{document}}\n"
