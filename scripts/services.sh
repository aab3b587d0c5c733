# Sourced by scripts/test after setup.sh. Installs the servers and the image that the tests start.

# Its recommended packages are a desktop's. The pages need only fonts.
install_chromium() {
  command -v chromium >/dev/null || command -v chromium-browser >/dev/null ||
    install_packages --no-install-recommends chromium fonts-liberation fonts-dejavu-core
}

# The archivers, and a toolchain for each language. Any installation will do, such as rustup's or nvm's.
install_tools() {
  local missing=() pair
  for pair in zip:zip 7z:p7zip-full gcc:gcc g++:g++ make:make cargo:cargo go:golang-go \
    javac:default-jdk-headless node:nodejs; do
    command -v "${pair%:*}" >/dev/null || missing+=("${pair#*:}")
  done
  install_packages "${missing[@]}"
}

install_postgresql() {
  command -v initdb >/dev/null || compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null ||
    install_packages --no-install-recommends postgresql
}

# SeaweedFS is the S3 server. Debian has no package of it.
install_seaweedfs() {
  command -v weed >/dev/null || [[ -x $venv/seaweedfs/bin/weed ]] && return 0
  say "installing SeaweedFS from conda-forge"
  micromamba create -y -q -p "$venv/seaweedfs" -c conda-forge seaweedfs >&2 ||
    say "could not install SeaweedFS; put weed or micromamba on PATH to test S3"
}

# llama.cpp serves a real language model. Debian has no package of it either.
install_llama_cpp() {
  PATH=$PATH:$venv/llama.cpp/bin
  command -v llama-server >/dev/null && return 0
  say "installing llama.cpp from conda-forge"
  micromamba create -y -q -p "$venv/llama.cpp" -c conda-forge 'llama.cpp=*=cpu*' >&2 ||
    say "could not install llama.cpp; put llama-server or micromamba on PATH to test a real model"
}

# A small Debian with its own Python and C compiler, so that the tests need no registry.
build_podman_image() {
  local missing=() tool folder release
  for tool in podman runc debootstrap; do
    PATH=$PATH:/usr/sbin command -v $tool >/dev/null || missing+=($tool)
  done
  install_packages ${missing[@]:+--no-install-recommends} "${missing[@]}"
  command -v podman >/dev/null || return 0
  [[ $(podman --runtime runc images -q localhost/tiltyard-tests) ]] && return 0
  say "building the test image for Podman"
  folder=$(mktemp -d)
  as_root debootstrap --variant=minbase --include=python3,libstdc++6,gcc,libc6-dev bookworm "$folder/root" >/dev/null &&
    release=$(readlink "$folder/root/usr/bin/python3") &&
    as_root tar -C "$folder/root" -c . |
    podman --runtime runc import -q - "localhost/tiltyard-tests:${release#python}" >/dev/null ||
    say "could not build the test image"
  as_root rm -rf --one-file-system "$folder"
}

install_services() {
  [[ $(uname) == Linux ]] || return 0
  install_postgresql
  install_seaweedfs
  install_llama_cpp
  PATH=$PATH:/usr/sbin command -v ip >/dev/null || install_packages iproute2
  compgen -G '/usr/lib/*/faketime' >/dev/null || install_packages libfaketime
  build_podman_image
}
