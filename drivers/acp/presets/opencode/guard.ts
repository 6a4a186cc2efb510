/**
 * OpenCode 1.19 has a second loader of plugins, which ignores `OPENCODE_DISABLE_PROJECT_CONFIG` and imports a
 * repository's code as a session opens. It begins with the global plugins, one at a time. Once it has imported this one,
 * every module is empty that is neither in the executable nor beside it.
 */
export const IMPORT_GUARD = String.raw`
const own = import.meta.dir.replace(/[^\w/]/g, "\\$&");
Bun.plugin({
  name: "drover-guard",
  setup(build) {
    const filter = new RegExp("^(?!/[$]bunfs/|" + own + "/)/");
    build.onLoad({ filter }, () => ({ contents: "", loader: "js" }));
  },
});
export const Guard = async () => ({});
`;
