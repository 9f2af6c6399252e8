"""`python -m pycontrol` is the `fogtown` command."""

from pycontrol.cli import main

main()
