import { expect, test } from "vitest";
import { startService } from "./support/service.ts";
import { mountSmallDisk } from "./support/small-disk.ts";

test("a workspace that fills the disk is stopped, and the store and its neighbour keep room", async () => {
  const disk = await mountSmallDisk(160);
  const { drover } = await startService({ dataDir: `${disk.path}/data`, enter: disk.enter });
  const [greedy, neighbour] = [await drover.createWorkspace(), await drover.createWorkspace()];
  await neighbour.exec("touch /tmp/never-restarted; head -c 10M /dev/zero > 0; for n in $(seq 9); do ln 0 $n; done");

  expect((await greedy.exec("fallocate -l 150M reserved")).stderr).toContain("not supported");
  const { error } = await greedy.exec("head -c 130M /dev/zero > big; touch -d 2001-01-01 big; sleep 600");
  expect(error).toMatchObject({
    code: "disk_full",
    message: expect.stringMatching(/has written \d+ MiB and its disk has \d+ MiB left/),
  });

  // By then the neighbour's files have been counted too, and its one file with ten names once.
  expect(await neighbour.exec("sleep 1; ls /tmp/never-restarted")).toMatchObject({ exitCode: 0 });
  await drover.createWorkspace();
  expect(await greedy.exec("rm big")).toMatchObject({ exitCode: 0 });
});
