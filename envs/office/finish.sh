#!/bin/sh
# Runs as root inside a new Debian root, once its packages are in place. Every builder runs it.
set -eu

# A sandbox cannot write to its root, so whatever programs would cache at their first start is made now.
python3 -m compileall -q -j0 --invalidation-mode=unchecked-hash -x '/tests?/' /usr/local/lib/python3* >/dev/null || true
if python3 -c 'import matplotlib' 2>/dev/null; then
    MPLCONFIGDIR=/usr/share/matplotlib python3 -c 'import matplotlib.font_manager'
fi
if command -v fc-cache >/dev/null; then
    # /var/cache is empty in a sandbox. The cache holds each folder's time, of which tar keeps whole seconds.
    sed -i 's|/var/cache/fontconfig|/usr/share/fontconfig/cache|' /etc/fonts/fonts.conf
    find /usr/share/fonts /usr/local/share/fonts -type d -exec touch --date=@1000000000 {} +
    fc-cache --system-only --really-force
fi

# A wheel's data files, such as Jupyter's templates, were put beside its modules. Programs look for them here.
for shared in /usr/local/lib/python3*/dist-packages/share; do
    if [ -d "$shared" ]; then cp -R "$shared" /usr/local/; fi
done

printf '[user]\nname = agent\nemail = agent@sandbox\n[init]\ndefaultBranch = main\n' >/etc/gitconfig
apt-get clean
rm "$0"
