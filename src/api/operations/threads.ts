import { z } from "zod";
import { CommandCall, Goal } from "../../port/controls.ts";
import { StoredEvent } from "../../port/events.ts";
import { ById, pageOf } from "../../resources/common.ts";
import {
  CommandOutcome,
  Controls,
  NewFork,
  NewThread,
  ThreadPatch,
  ThreadQuery,
  ThreadRecord,
} from "../../resources/thread.ts";
import { Actor, EventCursor, TurnRecord } from "../../resources/turn.ts";
import { call, feed } from "../operation.ts";

const GoalReply = z.object({ goal: Goal.optional() });

export const threadOperations = {
  createThread: call({
    summary: "Create a thread",
    status: 201,
    input: NewThread,
    output: ThreadRecord,
    run: (host, input, { signal }) => host.threads.create(input, signal),
  }),
  listThreads: call({
    summary: "List threads",
    input: ThreadQuery,
    output: pageOf(ThreadRecord),
    run: (host, query) => host.threads.list(query),
  }),
  getThread: call({
    summary: "Read a thread",
    input: ById,
    output: ThreadRecord,
    run: (host, { id }) => host.threads.get(id),
  }),
  updateThread: call({
    summary: "Change a thread, from the next turn on",
    input: ThreadPatch,
    output: ThreadRecord,
    run: (host, patch, { signal }) => host.threads.update(patch, signal),
  }),
  deleteThread: call({
    summary: "Delete a thread with its turns and events",
    status: 204,
    input: ById.extend({
      ifUnusedSince: z.iso
        .datetime({ offset: true })
        .optional()
        .describe("Do nothing if it has had a turn or a change since then."),
    }),
    output: z.void(),
    run: ({ threads }, { id, ifUnusedSince: since }) =>
      since ? threads.deleteUnused(id, new Date(since).toISOString()) : threads.delete(id),
  }),
  followThread: feed({
    summary: "A thread's events, from the start or after one. The stream stays open",
    input: EventCursor,
    output: StoredEvent,
    run: (host, cursor, { signal }) => host.turns.followThread({ ...cursor, signal }),
  }),
  forkThread: call({
    summary: "Begin a new thread from this one's turns",
    status: 201,
    input: NewFork,
    output: ThreadRecord,
    run: (host, input, { signal }) => host.fork(input, signal),
  }),
  compactThread: call({
    summary: "Have the runtime compact its context. The reply comes when it is done",
    input: ById,
    output: TurnRecord,
    run: (host, { id }, { signal }) => host.controls.compact(id, signal),
  }),
  getControls: call({
    summary: "A thread's commands, modes and capabilities",
    input: ById,
    output: Controls,
    run: (host, { id }, { signal }) => host.controls.read(id, signal),
  }),
  runCommand: call({
    summary: "Run one of the runtime's commands",
    input: ById.extend({ ...CommandCall.shape, actor: Actor.optional() }),
    output: CommandOutcome,
    run: (host, { id, ...command }, { signal }) => host.controls.runCommand(id, command, signal),
  }),
  getGoal: call({
    summary: "Read a thread's goal. The `goal` command sets one, and resumes it with the argument `resume`",
    input: ById,
    output: GoalReply,
    run: async (host, { id }) => ({ goal: await host.controls.goal(id) }),
  }),
  controlGoal: call({
    summary: "Pause or clear a thread's goal",
    input: ById.extend({ action: z.enum(["pause", "clear"]) }),
    output: GoalReply,
    run: async (host, { id, action }, { signal }) => ({ goal: await host.controls.controlGoal(id, action, signal) }),
  }),
};
