#!/usr/bin/env bash
# Usage: with-java.sh COMMAND...   Runs it with Java 17 or newer, installing Java if there is none.
set -euo pipefail

# Prints the home of the first Java that is new enough.
find_java() {
    local java settings version
    for java in "${JAVA_HOME:-/nonexistent}/bin/java" java /usr/lib/jvm/*/bin/java \
        {/opt/homebrew,/usr/local}/opt/openjdk*/bin/java; do
        settings=$("$java" -XshowSettings:properties -version 2>&1) || continue
        version=$(sed -n 's/^ *java.specification.version = \([0-9]*\).*/\1/p' <<<"$settings")
        if [ "${version:-0}" -ge 17 ]; then
            sed -n 's/^ *java.home = //p' <<<"$settings"
            return
        fi
    done
    return 1
}

if ! home=$(find_java); then
    # Debian 13 has Java 21 only.
    debian=openjdk-17-jre-headless
    if grep -qs '^1[3-9]' /etc/debian_version; then debian=default-jre-headless; fi
    "$(dirname "$0")/install.sh" "Java 17 or newer" $debian java-21-openjdk-headless openjdk@17
    home=$(find_java) || { echo "Set JAVA_HOME to the Java that was installed." >&2; exit 1; }
fi
JAVA_HOME=$home exec "$@"
