"""Written here, so that a checkout that pip did not install knows its version too."""

VERSION = "1.2.0"
