import { StoredEvent } from "../../port/events.ts";
import { ById, ByIdAwaited, pageOf } from "../../resources/common.ts";
import {
  AcceptedTurn,
  EventCursor,
  NewSteer,
  NewTurn,
  SteerRecord,
  TurnQuery,
  TurnRecord,
  TurnSummary,
} from "../../resources/turn.ts";
import { call, feed } from "../operation.ts";

export const turnOperations = {
  startTurn: call({
    summary: "Send a prompt. With `Accept: text/event-stream`, the reply is the turn's events",
    status: 202,
    input: NewTurn,
    output: AcceptedTurn,
    run: (host, input, invocation) => host.admission.startTurn(input, invocation),
  }),
  listTurns: call({
    summary: "List a thread's turns. `status=queued` gives its queue",
    input: TurnQuery,
    output: pageOf(TurnSummary),
    run: (host, query) => host.turns.list(query),
  }),
  getTurn: call({
    summary: "Read a turn with its transcript",
    input: ByIdAwaited,
    output: TurnRecord,
    run: (host, { id, wait }, { signal }) => host.turns.get(id, { waitMs: wait * 1000, signal }),
  }),
  followTurn: feed({
    summary: "A turn's events, up to its end",
    input: EventCursor,
    output: StoredEvent,
    run: (host, cursor, { signal }) => host.turns.followTurn({ ...cursor, signal }),
  }),
  interruptTurn: call({
    summary: "Stop a running turn or cancel a queued one. The reply comes when it has ended",
    input: ById,
    output: TurnRecord,
    run: (host, { id }) => host.turns.interrupt(id),
  }),
  steerTurn: call({
    summary: "Add input to a running turn. An event says whether the runtime took it in",
    status: 202,
    input: NewSteer,
    output: SteerRecord,
    run: (host, input, invocation) => host.admission.steer(input, invocation),
  }),
  getSteer: call({
    summary: "What became of a steer",
    input: ById,
    output: SteerRecord,
    run: (host, { id }) => host.admission.getSteer(id),
  }),
};
