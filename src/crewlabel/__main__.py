"""`python -m crewlabel` is the command."""

from crewlabel.cli import main

main()
