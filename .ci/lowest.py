"""Print the lowest version of each dependency that pyproject.toml allows, for pip."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
print(*(need.replace(">=", "==") for need in project["project"]["dependencies"]))
