/** The shell scripts that run in a pod. */
import { posix } from "node:path";
import { INSIDE } from "../layout.ts";

/** Takes three files of /etc and, for a user's image, the script that copies Node and its wrapper. */
export const PREPARE = `set -e
cd /mnt/claim
for name in project homes installs published; do [ -d $name ] || mkdir -m 00755 $name; done
find installs -mindepth 1 -maxdepth 1 \\( -name '.*' -o -mtime +30 \\) -exec rm -rf {} +
cd /mnt/system
printf %s "$1" >passwd; printf %s "$2" >group; printf %s "$3" >gitconfig
mkdir -p node/bin node/lib
[ $# = 3 ] && exit
sh -c "$4" sh "$(command -v node)" node/lib
printf %s "$5" >node/bin/node; chmod 755 node/bin/node`;

/** As the first process, a shell that waits also reaps orphans. */
export const IDLE = "trap 'exit 0' TERM; while :; do sleep 86400 & wait $!; done";

/** Ends the container if no bridge reports within five minutes, as when the service died on the way. */
export const WAIT_FOR_BRIDGE = `trap 'exit 0' TERM; trap 'owned=1' USR1
sleep 300 & wait $!
[ "$owned" ] || exit 0
${IDLE}`;

/** Runs the bridge's command. A process of `kubectl exec` outlives its client, so the container must end with it. */
export const RUN_BRIDGE = 'kill -USR1 1; "$@"; status=$?; kill 1; exit $status';

/** Stores its input at the path $1, whole or not at all, if it is $2 bytes long. */
export const STORE_FILE = `set -e
mkdir -p "\${1%/*}"; cat >"$1.$$"; [ "$(wc -c <"$1.$$")" = "$2" ]; mv "$1.$$" "$1"`;

/** Prints "missing" unless the install $1 is there. The copy in the toolkit $2 will do. */
export const FIND_INSTALL = `cd ${INSIDE.installs}
[ -e "$1" ] || { rm -f "$1"; [ "$2" ] && [ -d "$2/$1" ] && ln -s "$2/$1" .; } || echo missing
touch -ch "$1"`;

/** Unpacks the install $1 from its input. An archive that was cut can look whole, so a second step makes it count. */
export const UNPACK_INSTALL = `cd ${INSIDE.installs} && mkdir -p ".$1" && tar -xmC ".$1"`;
export const KEEP_INSTALL = `cd ${INSIDE.installs} && mv -T ".$1" "$1"`;

export const TOOLKIT = posix.dirname(INSIDE.toolkit);
