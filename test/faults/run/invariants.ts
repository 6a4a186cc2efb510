import { isDeepStrictEqual } from "node:util";
import { checkGrammar } from "../../../src/testing/conformance/grammar.ts";

/** What a caller may be told while things break. */
const FAIR_REFUSALS = {
  prompt: ["thread_busy"],
  steer: ["turn_not_running", "unsupported"],
  decide: ["decision_settled"],
  fork: ["fork_latest_only", "process_exited", "workspace_unavailable", "history_lost", "runtime_error"],
};

const ownEvents = ({ threads }) => threads.flatMap(({ events, copiedTo }) => events.filter(({ id }) => id > copiedTo));
const allTurns = ({ threads }) => threads.flatMap(({ turns }) => turns);

/** Each takes a run's evidence, and yields what is wrong with it. */
export const INVARIANTS = {
  *"every accepted turn has ended exactly once"(run) {
    const ends = run.threads.flatMap(({ events }) => events.filter(({ type }) => type === "agent_end"));
    const ids = new Set([...run.inputs.flatMap(({ turnId }) => turnId ?? []), ...allTurns(run).map(({ id }) => id)]);
    for (const id of ids) {
      const count = ends.filter(({ turnId }) => turnId === id).length;
      if (count !== 1) yield `${id} ended ${count} times`;
    }
  },

  *"every turn keeps to the event grammar"({ threads }) {
    for (const { runtime, turns, events } of threads) {
      for (const turn of turns) {
        const own = events.filter(({ turnId }) => turnId === turn.id);
        try {
          checkGrammar(own.slice(0, own.findIndex(({ type }) => type === "agent_end") + 1), turn);
        } catch (error) {
          yield `${runtime} ${turn.id}: ${error.message}`;
        }
      }
    }
  },

  *"subscribers were shown exactly what is stored"({ threads }) {
    for (const { seen, events, copiedTo } of threads) {
      const { threadId } = events[0];
      if (!isDeepStrictEqual(seen, events)) yield `${threadId} showed ${seen.length} events and has ${events.length}`;
      if (events.filter(({ id }) => id > copiedTo).some(({ id }, index) => id !== copiedTo + index + 1))
        yield `${threadId} has a gap or a repeat in its ids`;
    }
  },

  /** It began a turn, was taken into one, or was handed back to its sender. */
  *"each accepted input has one fate, and a refused one has none"(run) {
    const fates = ownEvents(run).flatMap((event) => {
      if (event.type === "agent_start") return event.prompt;
      return "steerId" in event && !event.queuedTurnId ? event.text : [];
    });
    for (const { text, turnId } of run.inputs) {
      const count = fates.filter((fate) => fate === text).length;
      if (count !== (turnId ? 1 : 0)) yield `${text} was ${turnId ? "accepted" : "refused"}, and has ${count} fates`;
    }
  },

  /** A steer that a kill cut off between the CLI and the store is handed back, though the CLI may have kept it. */
  *"the model heard the inputs of completed turns, and none twice"(run) {
    const completed = new Set(allTurns(run).flatMap(({ id, status }) => (status === "completed" ? id : [])));
    const events = ownEvents(run);
    const returned = new Set(events.flatMap(({ type, text }) => (type === "steer_returned" ? text : [])));
    for (const { type, turnId, prompt, text = prompt } of events) {
      if (!text || !["agent_start", "steer_accepted"].includes(type)) continue;
      const times = run.heard.get(text) ?? 0;
      if (times === 0 ? completed.has(turnId) : times > 1 && !returned.has(text))
        yield `${text} of ${turnId} was heard ${times} times`;
    }
  },

  *"nothing was approved or run that nobody approved"({ decisions, answers, ran }) {
    const wanted = new Set(answers.flatMap(({ decisionId, approve }) => (approve ? decisionId : [])));
    const approved = decisions.filter(({ status }) => status === "approved");
    for (const { id } of approved) if (!wanted.has(id)) yield `${id} was approved by nobody`;
    const allowed = approved.flatMap(({ input }) => JSON.stringify(input).match(/call-\d+/));
    for (const [index, call] of ran.entries()) {
      if (!allowed.includes(call)) yield `${call} ran without approval`;
      if (ran.indexOf(call) !== index) yield `${call} ran twice`;
    }
  },

  *"an acknowledged answer stands, and no card is left open"({ decisions, answers }) {
    for (const { decisionId, approve, isAcknowledged } of answers) {
      const status = decisions.find(({ id }) => id === decisionId)?.status;
      if (isAcknowledged && status !== (approve ? "approved" : "rejected")) yield `${decisionId} became ${status}`;
    }
    for (const { id, status } of decisions) if (status === "pending") yield `${id} is still pending`;
  },

  *"every refusal names a cause that fits"({ errors }) {
    for (const { operation, code, message } of errors)
      if (!FAIR_REFUSALS[operation]?.includes(code)) yield `${operation}: ${code}: ${message}`;
  },

  *"every thread works afterwards"({ threads, lastTurns }) {
    for (const { runtime, turns } of threads) {
      const last = turns.find(({ id }) => lastTurns.includes(id));
      if (last?.status !== "completed") yield `${runtime} ${last?.id} is ${last?.status}: ${last?.error?.message}`;
    }
  },

  *"no process, mount or descriptor is left, and the service stops cleanly"({ left, exit }) {
    for (const [kind, items] of Object.entries(left)) for (const item of items) yield `${kind}: ${item}`;
    if (exit !== 0) yield `The service ended with ${exit}`;
  },
};

export function violations(run) {
  return Object.entries(INVARIANTS).flatMap(([name, check]) => [...check(run)].map((what) => `${name}: ${what}`));
}

/** What the run amounted to. */
export function summarize(run) {
  const tally = (names) => Object.fromEntries([...new Set(names)].map((x) => [x, names.filter((y) => x === y).length]));
  const events = ownEvents(run);
  const ends = events.filter(({ type }) => type === "agent_end");
  return {
    done: run.done,
    threads: run.threads.length,
    events: events.length,
    turns: tally(ends.map(({ status, error }) => error?.code ?? status)),
    steers: tally(events.flatMap(({ type, steerId }) => (steerId ? type : []))),
    decisions: tally(run.decisions.map(({ status }) => status)),
    commands: run.ran.length,
    refusals: tally(run.errors.map(({ operation, code }) => `${operation} ${code}`)),
  };
}
