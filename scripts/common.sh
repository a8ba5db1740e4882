# Sourced by the other scripts: sets $root, and makes sure that Linux has a Vulkan driver.

root=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)

has_vulkan_loader() {
    local libraries
    libraries=$(PATH=$PATH:/sbin:/usr/sbin ldconfig -p 2>/dev/null) || true
    [[ $libraries == *libvulkan.so.1* ]] || compgen -G '/usr/lib*/libvulkan.so.1' >/dev/null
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

install_vulkan() {
    if command -v apt-get >/dev/null; then
        # One unreachable source fails the update, though the others may have the packages.
        as_root apt-get update || true
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
            mesa-vulkan-drivers libvulkan1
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
    has_vulkan_loader && has_vulkan_driver && return
    echo "No Vulkan driver found. Installing Mesa's, whose lavapipe runs on the CPU; this needs root." >&2
    install_vulkan </dev/null >&2 ||
        echo "That failed. Install the Vulkan loader and your GPU's driver or Mesa's lavapipe. Going on without." >&2
}
