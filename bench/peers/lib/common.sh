# Sourced by every driver. Settings: PEERS_REPS (warm repetitions, default 3; with 0 the cold run is reported) and
# PEERS_JAVA_OPTS (more JVM options).
# shellcheck shell=bash

source "$(dirname "${BASH_SOURCE[0]}")/../../../scripts/lib/common.sh"

here=$(cd "$(dirname "$0")" && pwd)
lib=$root/bench/peers/lib
cache=$DRPC_CACHE/peers/$(basename "$here")
mkdir -p "$cache"

usage() {
  printf 'usage: %s\n' "$@" >&2
  exit 2
}

# build_once FUNCTION FILE...: calls FUNCTION unless it has succeeded for these files' contents.
build_once() {
  local build=$1 digest
  shift
  digest=$(cat "$@" | sha256sum)
  (
    flock 9
    if [[ ! -f $cache/built || $(<"$cache/built") != "$digest" ]]; then
      rm -f "$cache/built"
      "$build" >&2
      echo "$digest" >"$cache/built"
    fi
  ) 9>"$cache/lock"
}

compile_java() {
  install_packages java
  rm -rf "$cache/jars" "$cache/classes"
  install -m 644 "$here/pom.xml" "$cache/pom.xml"
  mvn -B -q -f "$cache/pom.xml" -DincludeScope=runtime -DoutputDirectory="$cache/jars" \
    org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies
  javac -proc:none -cp "$cache/jars/*" -d "$cache/classes" "$here"/*.java "$lib/Bench.java"
}

# Builds the driver and sets the array `java` to the command that starts it.
# PEERS_JAVA_OPTS comes after the options given here, so it can override them.
prepare_java() {
  local extra
  build_once compile_java "$here/pom.xml" "$here"/*.java "$lib/Bench.java"
  read -ra extra <<<"${PEERS_JAVA_OPTS:-}"
  # shellcheck disable=SC2034
  java=(java -Dorg.slf4j.simpleLogger.defaultLogLevel=error "$@" "${extra[@]}"
    -cp "$cache/classes:$cache/jars/*")
}
