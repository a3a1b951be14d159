"""inspect"""

from lmf.ui import shell

shell.open_study("inspect")
