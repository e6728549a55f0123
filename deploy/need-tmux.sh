#!/bin/sh
# Succeeds if tmux is there. Otherwise installs it where that needs no password, or prints the command that does.
set -eu
has() { command -v "$1" >/dev/null 2>&1; }
has tmux && exit 0

sudo="sudo "
[ "$(id -u)" = 0 ] && sudo=""
if has apt-get; then install="${sudo}apt-get update && ${sudo}apt-get install -y tmux"
elif has dnf; then install="${sudo}dnf install -y tmux"
elif has pacman; then install="${sudo}pacman -S --noconfirm tmux"
elif has zypper; then install="${sudo}zypper install -y tmux"
elif has apk; then install="${sudo}apk add tmux"
elif has brew; then install="brew install tmux"
else
    echo "Sentinel needs tmux 3.2 or later. Install it with your package manager." >&2
    exit 1
fi

case $install in
sudo*)
    echo "Sentinel needs tmux. Install it with: $install" >&2
    exit 1
    ;;
*) sh -c "$install" ;;
esac
