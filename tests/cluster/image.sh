# shellcheck shell=bash
# Makes the test image from this machine's busybox and Python. It has nothing of
# Kriger's. In $KRIGER_TEST_CLUSTER_DIR/image:
#
#   rootfs/     its files
#   layer.tar   the same, for make_image
#   image.tar   the image $KRIGER_TEST_IMAGE

# shellcheck source=tests/cluster/common.sh
source "$(dirname "$0")/common.sh"

mkdir -p "$cluster"/image/rootfs/{etc,root,tmp,usr/{bin,lib,lib64,sbin},var/tmp}
cd "$cluster/image"
chmod 1777 rootfs/tmp rootfs/var/tmp
for name in bin lib lib64 sbin; do ln -s "usr/$name" "rootfs/$name"; done
printf 'root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/:/bin/sh\n' >rootfs/etc/passwd
printf 'root:x:0:\nnogroup:x:65534:\n' >rootfs/etc/group

cp /bin/busybox rootfs/usr/bin
busybox --list | grep -vx busybox | sed 's|^|/usr/bin/|' |
  /usr/bin/python3 -ISc 'import os, sys
for path in sys.stdin.read().split(): os.symlink("busybox", "rootfs" + path)'

python=$(readlink -f /usr/bin/python3)
library=/usr/lib/${python##*/}
ln -s "${python##*/}" rootfs/usr/bin/python3
ln -s python3 rootfs/usr/bin/python
{
  printf '%s\n' "$python" "$library" /usr/share/python-wheels
  ldd "$python" "$library"/lib-dynload/*.so | grep -o '/[^ ]* (0x' | cut -d ' ' -f 1 | sort -u
} | tar -c --dereference --exclude={'config-*',test,lib2to3,pydoc_data,sitecustomize.py} \
  --files-from - 2>/dev/null | tar -x --keep-directory-symlink -C rootfs

tar -c -C rootfs -f layer.tar .
make_image image.tar "$KRIGER_TEST_IMAGE" \
  '{"Env": ["PATH=/usr/bin", "FROM_IMAGE=yes"], "Cmd": ["sh"]}' layer.tar
