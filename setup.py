"""Ships examples/ as symbayes.examples. pyproject.toml can find packages or list them, but not both."""

from setuptools import find_namespace_packages, setup

setup(
    packages=[*find_namespace_packages(include=["symbayes*"], exclude=["*__pycache__"]), "symbayes.examples"],
    package_dir={"symbayes": "symbayes", "symbayes.examples": "examples"},
)
