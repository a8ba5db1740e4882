# Sourced by the other scripts: sets $root and $target, and installs what they need.

root=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd -P)
target=${CARGO_TARGET_DIR:-target}
[[ $target == /* ]] || target=$root/$target

fail() {
    echo "${0##*/}: $*" >&2
    exit 1
}

has_library() {
    local libraries
    libraries=$(PATH=$PATH:/sbin:/usr/sbin ldconfig -p 2>/dev/null) || true
    [[ $libraries == *"$1"* ]] || compgen -G "/usr/lib*/$1" >/dev/null
}

# Looks for a driver's manifest where the loader does.
has_vulkan_driver() {
    [[ -n ${VK_DRIVER_FILES:-}${VK_ICD_FILENAMES:-}${VK_ADD_DRIVER_FILES:-} ]] && return
    local folder folders
    IFS=: read -ra folders <<<"${XDG_DATA_DIRS:-}:${XDG_CONFIG_DIRS:-/etc/xdg}"
    for folder in "${folders[@]}" /etc /usr/share /usr/local/share "${XDG_DATA_HOME:-${HOME:-}/.local/share}"; do
        compgen -G "$folder/vulkan/icd.d/*.json" >/dev/null && return
    done
    return 1
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

apt_install() {
    # One unreachable source fails the update, though the others may have the packages.
    as_root apt-get update || true
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "$@"
}

# Installs Debian's packages for something that is missing: provide NAME PACKAGE...
provide() {
    command -v apt-get >/dev/null || fail "install $1 first; on Debian that is: ${*:2}"
    echo "Installing $1; this needs root." >&2
    apt_install "${@:2}" </dev/null >&2 || fail "could not install ${*:2}"
}

install_vulkan() {
    if command -v apt-get >/dev/null; then
        apt_install mesa-vulkan-drivers libvulkan1
    elif command -v dnf >/dev/null; then
        as_root dnf install -y mesa-vulkan-drivers vulkan-loader
    elif command -v pacman >/dev/null; then
        as_root pacman -S --needed --noconfirm vulkan-swrast vulkan-icd-loader
    elif command -v zypper >/dev/null; then
        as_root zypper --non-interactive install libvulkan_lvp libvulkan1
    else
        return 1
    fi
}

# Standard input and output belong to the program that runs next.
ensure_vulkan() {
    [[ $(uname -s) == Linux ]] || return 0
    # With no desktop, Mesa's device-select layer prints a harmless "error" for each device that is opened.
    [[ -n ${XDG_RUNTIME_DIR:-} ]] || export NODEVICE_SELECT=1
    has_library libvulkan.so.1 && has_vulkan_driver && return
    echo "No Vulkan driver found. Installing Mesa's, whose lavapipe runs on the CPU; this needs root." >&2
    install_vulkan </dev/null >&2 ||
        echo "That failed. Install the Vulkan loader and your GPU's driver or Mesa's lavapipe. Going on without." >&2
}

# Rust links through the C compiler.
ensure_linker() {
    [[ $(uname -s) != Linux ]] || command -v cc >/dev/null || provide "a C compiler" gcc libc6-dev
}

# Every script tests with the same features, so that they all share one build.
cargo_test() {
    ensure_linker
    (cd "$root" && cargo test --all-features "$@")
}

# Sets $binary to the command as the tests build it.
build_command() {
    cargo_test --no-run --test cli
    binary=$target/debug/kronwave
}

# Sets $python to an environment that has the tools for the Python package, and makes that if it is missing.
ensure_python_tools() {
    python=$target/python
    local packages=('numpy>=2' 'maturin<2' 'pytest<10' 'hypothesis<7' 'ruff<1' 'mypy<3')
    [[ $(cat "$python/complete" 2>/dev/null) != "${packages[*]}" ]] || return 0
    python3 -m venv --clear "$python" 2>/dev/null ||
        { provide Python python3-venv && /usr/bin/python3 -m venv --clear "$python"; }
    "$python/bin/pip" install --quiet --disable-pip-version-check "${packages[@]}"
    echo "${packages[*]}" >"$python/complete"
}

# Installs packages from conda-forge in a folder, in place of whatever is there: conda_install FOLDER ARGUMENT...
conda_install() {
    command -v micromamba >/dev/null || fail "micromamba is missing; install it and put it on the PATH"
    rm -rf -- "$1"
    micromamba create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "${@:2}" >&2
}

# Makes lavapipe 26 the only Vulkan driver, and sets $lavapipe to the folder that it is installed in.
use_lavapipe_26() {
    lavapipe=$target/lavapipe-26
    # The manifest names the driver by its full path, so one in a folder that has moved is no good.
    find_manifest() { grep -lsF -- "$lavapipe/" "$lavapipe"/share/vulkan/icd.d/lvp_icd.*.json; }
    find_manifest >/dev/null || conda_install "$lavapipe" mesa-lavapipe=26
    VK_DRIVER_FILES=$(find_manifest) || fail "mesa-lavapipe left no driver in $lavapipe"
    export VK_DRIVER_FILES
    ensure_vulkan
}

# Runs cargo for another platform: cargo_for TRIPLE COMMAND ARGUMENT...
# If rustup has not installed that platform's standard library, it is built from the sources in RUST_SRC_PATH, or else
# from conda-forge's.
cargo_for() (
    cd "$root"
    # RUSTC_BOOTSTRAP rebuilds the procedural macros, which in the usual folder would outdate the native build.
    export CARGO_TARGET_DIR=$target/cross
    [[ ! -d $(rustc --print target-libdir --target "$1") ]] || exec cargo "$2" --target "$1" "${@:3}"
    local version
    read -r _ version _ < <(rustc --version)
    local prefix=$target/rust-src-$version
    local sources=${RUST_SRC_PATH:-$prefix/lib/rustlib/src/rust/library}
    [[ -d $sources ]] || conda_install "$prefix" --no-deps "rust-src=$version"
    RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$sources exec cargo "$2" -Zbuild-std --target "$1" "${@:3}"
)
