"""The small bundled problems."""

from pathlib import Path

from otjax.data.data import Data
from otjax.formats.reading import read_data


def ilokano() -> Data:
    """Ilokano metathesis (Boersma and Hayes 2001), as Magri and Storme set it up."""
    table = read_data(Path(__file__).with_name("ilokano.txt"))
    protocol = {"steps": 21_000, "plasticity": (2, 0.2, 0.02), "noise": (10, 2, 2)}
    return Data(table.tableaux, table.frequencies, "ilokano", protocol=protocol)


def pater2008() -> Data:
    """Pater's (2008) chain of WLW conditions, on which the GLA does not converge."""
    rows = []
    for link in range(4):
        winner = [int(k == link + 1) for k in range(5)]
        loser = [int(k in (link, link + 2)) for k in range(5)]
        name = f"in{link + 1}"
        rows += [(name, f"win{link + 1}", 1, winner), (name, f"lose{link + 1}", 0, loser)]
    table = Data.from_rows([f"C{k}" for k in range(1, 6)], rows)
    protocol = {"steps": 100_000, "plasticity": 0.1, "noise": 2}
    return Data(table.tableaux, table.frequencies, "pater2008", protocol=protocol)
