# What the scripts share: the checkout, the cache, Debian packages, the Python environment and CMake.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
build=$root/build
export DRPC_CACHE=${DRPC_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/drpc}

# ccache sees paths relative to the checkout, so that every checkout shares its results. It needs the sloppiness
# to cache what uses precompiled headers; in depend mode it hashes whole files, so it still sees every #define.
export CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1 CCACHE_DEPEND=1 CCACHE_INODECACHE=1
export CCACHE_SLOPPINESS=pch_defines,time_macros
export CMAKE_GENERATOR=Ninja CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

fail() {
  echo "$(basename "$0"): $*" >&2
  exit 1
}

# install_packages LIST...: installs what is missing from scripts/packages/LIST.txt.
install_packages() {
  local list package installed missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=600)
  command -v dpkg-query >/dev/null || fail "this needs Debian; elsewhere, install the equivalents of" \
    "scripts/packages/build.txt and run: cmake -B build && cmake --build build"
  installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n')
  for list; do
    while read -r package; do
      grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
    done <"$root/scripts/packages/$list.txt"
  done
  ((${#missing[@]})) || return 0

  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "as root, run: apt-get update && apt-get install ${missing[*]}"
    apt=(sudo "${apt[@]}")
  fi
  echo "Installing ${missing[*]}" >&2
  "${apt[@]}" update >&2
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2
}

# Puts an environment with the packages of scripts/requirements.txt first on PATH, making it on first use.
# Checkouts share that environment, so the package drpc comes from this one's source, with its protos compiled afresh.
use_python() {
  local requirements=$root/scripts/requirements.txt venv
  venv=$DRPC_CACHE/venv-$({ /usr/bin/python3 --version && cat "$requirements"; } | sha256sum | cut -c1-16)
  mkdir -p "$DRPC_CACHE"
  (
    flock 9
    if [[ ! -f $venv/complete ]]; then
      /usr/bin/python3 -m venv --clear "$venv"
      "$venv/bin/pip" install --quiet --disable-pip-version-check -r "$requirements" >&2
      touch "$venv/complete"
    fi
  ) 9>"$venv.lock"
  export PATH=$venv/bin:$PATH PYTHONPATH=$root/client/python
  (cd "$root/client/python" && hatchling build --hooks-only --target wheel --directory "$root/build" >&2)
}

# configure [CMAKE_OPTION...]: options that are not named keep their last value.
configure() {
  cmake -S "$root" -B "$build" --log-level=WARNING -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
    -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=mold "$@" >&2
}

# compile TARGET...
compile() {
  cmake --build "$build" --target "$@" >&2
}
