"""Finnish genitive plurals: Anttila's (1997) counts, as Boersma and Hayes (2001) use them."""

import itertools
import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from otjax.data.data import Data

# Each stem's candidates with their tokens. ˈ is main stress and ˌ secondary.
_FORMS = {
    "kala": "ˈka.loi.den 0, ˈka.lo.jen 500",
    "lasi": "ˈla.sei.den 0, ˈla.si.en 500",
    "kamera": "ˈka.me.ˌroi.den 720, ˈka.me.ro.jen 4",
    "hetero": "ˈhe.te.ˌroi.den 389, ˈhe.te.ro.jen 2",
    "naapuri": "ˈnaa.pu.ˌrei.den 215, ˈnaa.pu.ri.en 368",
    "maailma": "ˈmaa.il.ˌmoi.den 46, ˈmaa.il.mo.jen 45",
    "korjaamo": "ˈkor.jaa.ˌmoi.den 76, ˈkor.jaa.mo.jen 350",
    "poliisi": "ˈpo.lii.ˌsei.den 13, ˈpo.lii.si.en 806",
    "taiteilija": "ˈtai.tei.li.ˌjoi.den 276, ˈtai.tei.li.jo.jen 0",
    "luettelo": "ˈlu.et.te.ˌloi.den 25, ˈlu.et.te.lo.jen 0",
    "ministeri": "ˈmi.nis.te.ˌrei.den 39, ˈmi.nis.te.ri.en 234",
    "luonnehdinta": "ˈluon.neh.ˌdin.toi.den 0, ˈluon.neh.ˌdin.to.jen 1",
    "edustusto": "ˈe.dus.ˌtus.toi.den 0, ˈe.dus.ˌtus.to.jen 84",
    "margariini": "ˈmar.ga.ˌrii.nei.den 0, ˈmar.ga.ˌrii.ni.en 736",
    "ajattelija": "ˈa.jat.te.li.ˌjoi.den 101, ˈa.jat.te.li.jo.jen 0",
    "televisio": "ˈte.le.vi.si.ˌoi.den 41, ˈte.le.vi.si.o.jen 0",
    "Aleksanteri": "ˈA.lek.ˌsan.te.ˌrei.den 2, ˈA.lek.ˌsan.te.ri.en 15",
    "evankelista": "ˈe.van.ke.ˌlis.to.jen 2, ˈe.van.ke.ˌlis.toi.den 0, ˈe.van.ke.lis.ˌtoi.den 0",
    "italiaano": "ˈi.ta.li.ˌaa.no.jen 1, ˈi.ta.li.ˌaa.noi.den 0, ˈi.ta.li.aa.ˌnoi.den 0",
    "sosialisti": "ˈso.si.a.ˌlis.ti.en 99, ˈso.si.a.ˌlis.tei.den 0, ˈso.si.a.lis.ˌtei.den 0",
    "koordinaatisto": "ˈkoor.di.ˌnaa.tis.to.jen 8, ˈkoor.di.ˌnaa.tis.ˌtoi.den 2",
    "avantgardisti": "ˈa.vant.ˌgar.dis.ti.en 2, ˈa.vant.gar.ˌdis.ti.en 0, "
    "ˈa.vant.ˌgar.dis.ˌtei.den 0, ˈa.vant.gar.ˌdis.tei.den 0",
    "intellektuelli": "ˈin.tel.ˌlek.tu.ˌel.li.en 0, ˈin.tel.ˌlek.tu.ˌel.lei.den 0, "
    "ˈin.tel.ˌlek.tu.el.ˌlei.den 0",
    "eksistentialisti": "ˈek.sis.ˌten.ti.a.ˌlis.ti.en 0, ˈek.sis.ˌten.ti.a.ˌlis.tei.den 0, "
    "ˈek.sis.ˌten.ti.a.lis.ˌtei.den 0",
    "meteorologi": "ˈme.te.o.ro.lo.gi.en 0, ˈme.te.o.ro.lo.ˌgei.den 0",
}
_HEIGHT = {"i": "High", "u": "High", "e": "Mid", "o": "Mid", "a": "Low"}


class Word(NamedTuple):
    """`height` is that of the stem's last vowel, which is the nucleus of the penult."""

    heavy: list[bool]
    stressed: list[bool]
    height: str


def _adjacent(flags: list[bool], value: bool) -> int:
    return sum(a == b == value for a, b in itertools.pairwise(flags))


def _stem_vowel(height: str, stressed: bool) -> Callable[[Word], int]:
    return lambda w: w.height == height and w.stressed[-2] == stressed


CONSTRAINTS: Mapping[str, Callable[[Word], int]] = {
    "StressToWeight": lambda w: sum(s and not h for h, s in zip(w.heavy, w.stressed, strict=True)),
    "WeightToStress": lambda w: sum(h and not s for h, s in zip(w.heavy, w.stressed, strict=True)),
    **{f"*Stress{height}": _stem_vowel(height, True) for height in ("High", "Mid", "Low")},
    **{f"*Unstress{height}": _stem_vowel(height, False) for height in ("High", "Mid", "Low")},
    "*HH": lambda w: _adjacent(w.heavy, True),
    "*LL": lambda w: _adjacent(w.heavy, False),
    "*Lapse": lambda w: _adjacent(w.stressed, False),
}


def finnish() -> Data:
    """The violations are computed from the forms."""
    rows = []
    for stem, listing in _FORMS.items():
        for form, tokens in map(str.split, listing.split(", ")):
            syllables = form.lower().split(".")
            heavy = [bool(re.search("[aeiou].", syllable)) for syllable in syllables]
            word = Word(heavy, [syllable[0] in "ˈˌ" for syllable in syllables], _HEIGHT[stem[-1]])
            rows.append((stem, form, int(tokens), [count(word) for count in CONSTRAINTS.values()]))
    table = Data.from_rows(list(CONSTRAINTS), rows)
    return Data(table.tableaux, table.frequencies, "finnish")
