# shellcheck shell=bash
# How with-pool and with-root get a root file system in memory, which ends with them.

# in_own_namespaces COMMAND...: becomes it, as process 1, with no network.
in_own_namespaces() { exec unshare --net --uts --ipc --mount --pid --fork --kill-child "$@"; }

# begin_root FOLDER: mounts one there, with only what every root has.
begin_root() {
  mount -t tmpfs -o mode=755 tmpfs "$1"
  mkdir "$1"/{dev,proc,sys,old,var}
  mkdir -m 1777 "$1"/{,var/}tmp
  mount --rbind /dev "$1/dev"
  mount -t proc proc "$1/proc"
}

# enter_root FOLDER. Not chroot, under which the kernel refuses the user namespaces that Apptainer
# needs.
enter_root() {
  cd "$1" || exit
  pivot_root . old
  hash -r
  umount -l /old
}
