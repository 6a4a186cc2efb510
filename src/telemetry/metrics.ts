import { Counter, collectDefaultMetrics, exponentialBuckets, Gauge, Histogram, Registry } from "prom-client";
import type { Load, TurnObserver } from "../host/observers.ts";

export interface Metrics {
  readonly registry: Registry;
  readonly observeTurn: TurnObserver;
  observeRequest(labels: { route: string; method: string; status: number }, seconds: number): void;
}

/** No label holds an id, an owner or a name that an agent chose, so their number stays small. */
export function createMetrics(load: () => Load): Metrics {
  const registry = new Registry();
  const registers = [registry];
  const counter = (name: string, help: string, labelNames: string[]): Counter =>
    new Counter({ name: `drover_${name}_total`, help, labelNames, registers });
  const histogram = (name: string, help: string, labelNames: string[], firstBucket: number): Histogram =>
    new Histogram({
      name: `drover_${name}_seconds`,
      help,
      labelNames,
      registers,
      buckets: exponentialBuckets(firstBucket, 3, 10),
    });
  const gauge = (name: string, help: string, read: (load: Load) => number): void => {
    const metric: Gauge = new Gauge({
      name: `drover_${name}`,
      help,
      registers,
      collect: () => metric.set(read(load())),
    });
  };

  collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 100 });
  gauge("turns_running", "Turns that run on this replica.", ({ turns }) => turns);
  gauge("processes_live", "CLI processes that are alive.", ({ processes }) => processes.live);
  gauge("processes_idle", "CLI processes that have no work.", ({ processes }) => processes.idle);
  gauge("processes_waiting", "Starts that wait for a free place.", ({ processes }) => processes.waiting);
  const turns = counter("turns", "Turns that have ended.", ["runtime", "status", "code"]);
  const tokens = counter("tokens", "Tokens that ended turns have spent.", ["runtime", "direction"]);
  const cost = counter("cost_usd", "What ended turns have cost, where that is reported.", ["runtime"]);
  const calls = counter("tool_calls", "Tool calls that have ended.", ["runtime", "status"]);
  const decisions = counter("decisions", "Approvals and questions, as they open and settle.", ["runtime", "status"]);
  const duration = histogram("turn_duration", "From a turn's start to its end.", ["runtime"], 0.1);
  const firstText = histogram("turn_first_text", "From a turn's start to its first text.", ["runtime"], 0.01);
  const requests = histogram("http_request", "Requests, but not streams.", ["route", "method", "status"], 0.001);

  const observeTurn: TurnObserver = ({ runtime }) => {
    const ended = duration.startTimer({ runtime });
    let spoke: (() => void) | undefined = firstText.startTimer({ runtime });
    return (event) => {
      if (event.type === "text_delta") {
        spoke?.();
        spoke = undefined;
      } else if (event.type === "tool_call_end") calls.inc({ runtime, status: event.status });
      else if ("decisionId" in event) decisions.inc({ runtime, status: event.status });
      else if (event.type === "agent_end") {
        const { inputTokens, outputTokens, costUsd = 0 } = event.usage;
        ended();
        turns.inc({ runtime, status: event.status, code: event.error?.code ?? "" });
        tokens.inc({ runtime, direction: "input" }, inputTokens);
        tokens.inc({ runtime, direction: "output" }, outputTokens);
        cost.inc({ runtime }, costUsd);
      }
    };
  };
  return { registry, observeTurn, observeRequest: (labels, seconds) => requests.observe(labels, seconds) };
}
