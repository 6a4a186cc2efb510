#!/bin/sh
# Runs the tests that need no agent CLI on another major version of Node, such as 24, in a copy of this checkout.
set -eu

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
package=node-$(node -p 'process.platform + "-" + process.arch')
npm install --prefix "$work/node" --no-audit --no-fund --loglevel=error "$package@$1"
cp -R "$(dirname "$0")/.." "$work/checkout"
cd "$work/checkout"

export PATH="$work/node/node_modules/$package/bin:$PATH"
node --version | grep "^v$1\."
# SQLite is a native module, built for one version of Node.
JOBS=max npm_config_nodedir="$work/node/node_modules/$package" npm rebuild better-sqlite3
npx vitest run --project all test/chat test/config test/host test/http test/policy test/port test/process test/questions \
  test/store test/turn test/drivers/loop/kernel test/drivers/loop/agent
