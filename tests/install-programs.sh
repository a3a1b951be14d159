#!/bin/sh
# Installs the programs that the tests drive, or prints the one command that does.
set -eu
PATH="$PATH:/usr/sbin"

has() {
    for program; do command -v "$program" >/dev/null && return 0; done
    return 1
}

browser="" database="" proxy=""
if ! has chromium-headless-shell chromium chromium-browser google-chrome; then
    # Debian has a build without a window, which needs a fifth less CPU time.
    grep -qs '^ID=debian' /etc/os-release && browser=chromium-headless-shell || browser=chromium
fi
has initdb /usr/lib/postgresql/*/bin/initdb || database=postgresql
has nginx || proxy=nginx
missing=$(echo $browser $database $proxy)
[ -n "$missing" ] || exit 0

if has apt-get; then
    install="apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing"
elif has dnf; then
    install="dnf install -y $(echo $browser ${database:+postgresql-server} $proxy)"
else
    echo "The tests need these programs on PATH: $missing. Install them, and run make test again." >&2
    exit 1
fi

if [ "$(id -u)" = 0 ]; then
    sh -c "$install"
elif sudo -n true 2>/dev/null; then
    sudo sh -c "$install"
else
    printf 'The tests need: %s. Run this command, and then make test again:\n\n  sudo sh -c "%s"\n\n' "$missing" "$install" >&2
    exit 1
fi
