#!/bin/sh
# Process 1 of private mount and PID namespaces: runs `systemd --user` for a throw-away user.
# Usage: manager.sh UID HOME CLAUDE
set -eu
uid=$1 home=$2 claude=$3

mount -t tmpfs -o mode=755 run /run
mkdir -p /run/systemd/system /run/systemd/unit-root "/run/user/$uid"
chmod 700 "/run/user/$uid"

# The manager wants its user in the password file, and a cgroup tree. Plain folders will do.
cp /etc/passwd /run/passwd
echo "tester:x:$uid:$uid::$home:/bin/sh" >>/run/passwd
mount --bind /run/passwd /etc/passwd
mount -t tmpfs -o mode=755 cgroup /sys/fs/cgroup
tree=/sys/fs/cgroup/systemd
mkdir -p $tree/init.scope $tree/app.slice/subagent-models.service $tree/app.slice/subagent-models.socket
find $tree -type d -exec ln -s /dev/null {}/cgroup.procs \;

rm "$home/bin/claude"
touch "$home/bin/claude"
chown -hR "$uid:$uid" $tree "/run/user/$uid" "$home"
# The checkout may be out of this user's reach.
mount --bind "$claude" "$home/bin/claude"

setpriv --reuid "$uid" --regid "$uid" --clear-groups /lib/systemd/systemd --user &
echo started
wait
