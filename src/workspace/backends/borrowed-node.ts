/** An image need not have Node. It is lent one at `INSIDE.node`. */
import { INSIDE } from "./layout.ts";

const LIB = `${INSIDE.node}/lib`;

/** Runs the lent Node on its own loader and libraries, so it needs nothing of the image's. */
export const LENT_NODE = [`${LIB}/loader`, "--library-path", LIB, `${LIB}/node`] as const;

/** Copies the Node in $1 to the directory $2, with all that it links to. */
export const COPY_NODE = `cd "$2" && cp "$1" node && cp -L $(ldd "$1" | grep -o '/[^ ]*') . && cp ld-* loader`;

/** Under the loader `process.execPath` is wrong, so scripts get the plain program wherever the image can run it. */
export const NODE_WRAPPER = `#!/bin/sh
${LIB}/node --version >/dev/null 2>&1 && exec ${LIB}/node "$@"
exec ${LENT_NODE.join(" ")} "$@"
`;
