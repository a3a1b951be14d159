"""tune"""

from lmf.ui import shell

shell.open_study("tune")
