import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { GIT_ENV, type Rig } from "../support.ts";
import { useService } from "./service.ts";

const BEFORE = String.raw`
  echo one > text; echo gone > gone; echo x > mode; ln -s text link; printf '\0\1' > binary; echo f > becomes-dir
  mkdir becomes-link; echo f > becomes-link/f; echo f > becomes-repo; printf 'a\r\n' > crlf; printf 'caf\351\n' > latin
  echo '* text=auto filter=x' > .gitattributes; echo ignored > .gitignore
  git init -q old; echo a > old/a; git -C old add a; git -C old commit -qm a`;
const CHANGE = String.raw`
  echo two >> text; rm gone; chmod +x mode; ln -sfn /etc/passwd link; printf '\0\2' > binary; : > empty
  rm becomes-dir; mkdir becomes-dir; echo f > becomes-dir/f; rm -r becomes-link; ln -s old becomes-link
  printf 'b\r\n' >> crlf; printf 'th\351\n' >> latin; echo b >> old/a
  rm becomes-repo; git init -q becomes-repo; git -C becomes-repo commit -q --allow-empty -m a; echo f > becomes-repo/f
  git init -q new/deep; echo n > new/deep/n
  for name in '-rf' ':(top)*' 'a "b"\c é' "$(printf 'line\nbreak')" "$(printf 'bad\377')"; do echo x > "./$name"; done`;
/** Every file and link outside `.git`, with its content and whether it is executable. */
const FINGERPRINT = String.raw`find . -name .git -prune -o -type l -exec sh -c 'echo "$1 > $(readlink "$1")"' - {} \; \
  -o -type f -exec cksum {} \; -perm -100 -print | LC_ALL=C sort | cksum`;

const statuses = ({ files }) => Object.fromEntries(files.map(({ path, status }) => [path, status]));
const onHost = (cwd, script, input?) =>
  execFileSync("sh", ["-ec", script], { cwd, env: GIT_ENV, input, stdio: "pipe" }).toString();

export function changes(rig: Rig) {
  describe("what changed", () => {
    const service = useService(rig);
    const start = async (spec) => {
      const workspace = await service.create(spec);
      const thread = await service.shellThread(workspace);
      const run = async (script) => {
        const turn = await thread.prompt(script);
        expect((await turn.result()).error).toBeUndefined();
        return turn;
      };
      const output = async (script) => (await workspace.exec(script)).stdout;
      return { workspace, run, output };
    };
    const env = { GIT_CONFIG_PARAMETERS: GIT_ENV.GIT_CONFIG_PARAMETERS };

    test("in a turn is a list and a diff that git applies, and can be undone", async () => {
      const { run, output } = await start({ setup: { command: BEFORE, env } });
      const before = await output(FINGERPRINT);
      const turn = await run(`export GIT_CONFIG_PARAMETERS="${env.GIT_CONFIG_PARAMETERS}"\n${CHANGE}`);
      const changed = await turn.changes();
      const all = (status, names) => Object.fromEntries(names.map((name) => [name, status]));
      expect(statuses(changed)).toEqual({
        ...all("added", ["-rf", ":(top)*", 'a "b"\\c é', "line\nbreak", "bad\uFFFD", "empty", "new/deep/n"]),
        ...all("added", ["becomes-dir/f", "becomes-link", "becomes-repo/f"]),
        ...all("modified", ["text", "mode", "link", "binary", "crlf", "latin", "old/a"]),
        ...all("deleted", ["gone", "becomes-dir", "becomes-link/f", "becomes-repo"]),
      });
      expect(changed.files).toContainEqual({
        path: "text",
        status: "modified",
        additions: 1,
        deletions: 0,
        binary: false,
      });
      expect(changed.files.find(({ path }) => path === "binary").binary).toBe(true);

      const twin = rig.directory(BEFORE);
      expect(onHost(twin, `git -c safe.directory='*' apply; ${FINGERPRINT}`, await turn.diff())).toBe(
        await output(FINGERPRINT),
      );

      expect((await turn.restore()).files).toHaveLength(changed.files.length);
      expect(await output(FINGERPRINT)).toBe(before);
      expect(await turn.changes()).toEqual(changed);
    });

    test("is told for each turn and since the start, and a restore also undoes what came later", async () => {
      const { workspace, run, output } = await start({ setup: "echo 0 > a; echo 0 > kept; chmod 600 a" });
      const first = await run("echo 1 > a");
      await workspace.writeFile("uploaded", "u");
      const second = await run("mkdir -p d/e; echo 2 > d/e/b");
      expect(statuses(await first.changes())).toEqual({ a: "modified" });
      expect(statuses(await second.changes())).toEqual({ "d/e/b": "added" });
      expect(statuses(await workspace.changes())).toEqual({ a: "modified", "d/e/b": "added", uploaded: "added" });
      expect(await workspace.diff()).toContain("-0\n+1\n");

      await second.restore();
      expect(await output("ls; cat a")).toBe("a\nkept\nuploaded\n1\n");
      await workspace.restore();
      expect(await output("ls; cat a; stat -c %a a")).toBe("a\nkept\n0\n600\n");
      expect(await workspace.diff()).toBe("");
    });

    test("leaves out ignored and very large files, and a restore spares them", async () => {
      const setup = "echo .env > .gitignore; echo secret > .env; truncate -s 33M shrinks";
      const { run, output } = await start({ setup });
      const turn = await run("echo build > .gitignore; echo o > build; truncate -s 33M large; echo s > shrinks");
      const changed = await turn.changes();
      expect(statuses(changed)).toEqual({ ".gitignore": "modified", ".env": "added" });
      expect(changed.skipped).toEqual(["large", "shrinks"]);
      await turn.restore();
      expect(await output("ls; cat .env .gitignore")).toBe("build\nlarge\nshrinks\nsecret\n.env\n");
    });

    test("is undone without losing what was ignored then and is in sight now", async () => {
      const setup = `printf '/data\\n.idea\\n' > .gitignore; mkdir data .idea; echo only > data/db
        echo shelf > .idea/.gitignore; echo a > a; echo b > b`;
      const { run, output } = await start({ setup });
      const turn = await run(`mv data moved; echo /data > .gitignore; echo more >> .idea/.gitignore
        mv a renamed; mv b edited; echo more >> edited; echo x > unpacked; touch -t 200001010000 unpacked`);
      await turn.restore();
      expect(await output("ls; ls -A .idea; cat moved/db")).toBe("a\nb\nmoved\n.gitignore\nonly\n");
    });

    test.runIf(rig.seesHost)("is found without writing to the user's repository", async () => {
      const directory = rig.directory(`
        git init -q; echo '*.lock' > .gitignore; echo a > a; echo l > forced.lock; git add -f .; git commit -qm a
        echo staged > a; git add a; echo unstaged > a; echo mine > .git/info/exclude`);
      const repository = () => onHost(directory, "find .git -type f -exec cksum {} + | sort");
      const { run } = await start({ directory });
      await run("true");
      const before = repository();
      const turn = await run("echo agent > a; echo m > forced.lock; echo m > mine");
      expect(statuses(await turn.changes())).toEqual({ a: "modified", "forced.lock": "modified" });
      await turn.restore();
      expect(onHost(directory, "cat a forced.lock")).toBe("unstaged\nl\n");
      expect(repository()).toBe(before);
    });
  });
}
