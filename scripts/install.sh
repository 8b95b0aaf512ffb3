#!/usr/bin/env bash
# Usage: install.sh WHAT APT-PACKAGE DNF-PACKAGE BREW-PACKAGE
# Installs a system package where that needs no password, and otherwise prints the command.
set -euo pipefail
what=$1
as_root=
if command -v apt-get >/dev/null; then
    [ "$(id -u)" = 0 ] || as_root="sudo "
    install="${as_root}apt-get update -qq && ${as_root}apt-get install -y -qq $2"
elif command -v dnf >/dev/null; then
    [ "$(id -u)" = 0 ] || as_root="sudo "
    install="${as_root}dnf install -y -q $3"
elif command -v brew >/dev/null; then
    install="brew install $4"
else
    echo "$what is needed. Install it with this system's package manager, then try again." >&2
    exit 1
fi

if [ -z "$as_root" ] || sudo -n true 2>/dev/null; then
    echo "Installing $what: $install" >&2
    DEBIAN_FRONTEND=noninteractive sh -c "$install" >&2 && exit 0
fi
printf '%s is needed. Run this, then try again:\n\n    %s\n\n' "$what" "$install" >&2
exit 1
