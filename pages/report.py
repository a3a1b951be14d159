"""report"""

from lmf.ui import shell

shell.open_study("report")
