import { text } from "node:stream/consumers";
import type { Host } from "../host/host.ts";
import { askPeer, bodyOf } from "../host/replicas/ask-peer.ts";
import type { Peer } from "../host/replicas/presence.ts";
import { hasCode } from "../port/errors.ts";
import type { JsonObject } from "../port/json.ts";
import { LineSplitter } from "../process/line-splitter.ts";
import type { Invocation, Operation } from "./operation.ts";
import { type OperationName, operations } from "./operations/index.ts";
import { leaseFor } from "./replicas/placement.ts";

export interface Job extends Invocation {
  readonly name: OperationName;
  readonly input: JsonObject;
  /** An upload's. */
  readonly content?: AsyncIterable<Uint8Array>;
}

/** Runs a checked operation where it belongs: here, or on the replica that holds its workspace. */
export async function dispatch(host: Host, job: Job): Promise<unknown> {
  const { replicas } = host;
  if (!replicas) return runHere(host, job);
  if (job.name === "getInstall" || job.name === "followInstall") return runWhereFound(host, replicas.peers, job);
  const leased = await leaseFor(host, job.name, job.input);
  if (!leased) return runHere(host, job);
  return replicas.at(leased, (peer) => (peer ? runAt(peer, job) : runHere(host, job)), job.signal);
}

export function runHere(host: Host, { name, input, signal, idSeed, content }: Job): Promise<unknown> {
  const operation: Operation = operations[name];
  if (operation.kind !== "upload") return operation.run(host, input, { signal, idSeed });
  return operation.run(host, input, { content: content ?? new Blob([]).stream() });
}

async function runAt(peer: Peer, job: Job): Promise<unknown> {
  const reply = bodyOf(await askPeer(peer, job));
  const { kind } = operations[job.name];
  if (kind === "download") return reply;
  if (kind === "feed") return batchesOf(reply);
  return JSON.parse(await text(reply)).output;
}

/** An install is known only to the replica that runs it. */
async function runWhereFound(host: Host, peers: readonly Peer[], job: Job): Promise<unknown> {
  let attempt = runHere(host, job);
  for (const peer of peers)
    attempt = attempt.catch((error: unknown) =>
      hasCode(error, "not_found") ? runAt(peer, job) : Promise.reject(error),
    );
  return attempt;
}

async function* batchesOf(reply: AsyncIterable<Buffer>): AsyncGenerator<unknown[]> {
  const lines = new LineSplitter(Number.POSITIVE_INFINITY);
  for await (const chunk of reply) for (const line of lines.push(chunk)) yield JSON.parse(line);
}
