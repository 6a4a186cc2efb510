import { setMaxListeners } from "node:events";
import { type ApprovalPolicy, grantKey, ruleOn } from "../policy/index.ts";
import { onAbort } from "../port/abort.ts";
import type {
  ApprovalCall,
  ApprovalOutcome,
  DecisionOptions,
  Questionnaire,
  QuestionOutcome,
} from "../port/decisions.ts";
import { hasCode, messageOf } from "../port/errors.ts";
import type { StreamEvent } from "../port/events.ts";
import type { Logger } from "../port/log.ts";
import type { DecisionRequest } from "../port/prompt.ts";
import type { Store } from "../store/store.ts";
import type { DecisionRow } from "../store/tables.ts";
import type { Vault } from "../store/vault.ts";
import { decisionEvent } from "./decision-events.ts";
import { EXPIRED, type Settlement, SYSTEM, settle, settledFields } from "./decisions.ts";
import { newId } from "./ids.ts";
import type { Wakeups } from "./wakeups.ts";

export interface DecisionServices {
  readonly store: Store;
  readonly vault: Vault;
  readonly wakeups: Wakeups;
  readonly log: Logger;
}

/** The turn that asks. */
export interface Asker {
  /** Resolves once the turn and its earlier events are stored. */
  rules(): Promise<DecisionRules>;
  emit(event: StreamEvent): void;
  /** Whether the turn has room for this request. */
  admits(request: DecisionRequest): boolean;
  /** Aborts when nothing can be asked any more. */
  readonly signal: AbortSignal;
}

export interface DecisionRules {
  readonly place: Pick<DecisionRow, "threadId" | "turnId" | "agentId" | "owner">;
  readonly policy: ApprovalPolicy;
  readonly canAsk: boolean;
  readonly planMode: boolean;
  readonly root: string;
  readonly timeoutMs: number;
}

type Outcome = ApprovalOutcome | QuestionOutcome;

const MAX_OPEN_CARDS = 256;

const WITHDRAWN: Settlement = { status: "cancelled", decidedBy: SYSTEM, reason: "The agent withdrew the request." };
export const STOPPED: Settlement = { status: "cancelled", decidedBy: SYSTEM, reason: "The turn ended." };

/** Takes a turn's approvals and questions from the request to the outcome. Every fault on the way is a refusal. */
export class DecisionFlow {
  readonly #services: DecisionServices;
  readonly #asker: Asker;
  readonly #running = new Set<Promise<unknown>>();

  constructor(services: DecisionServices, asker: Asker) {
    this.#services = services;
    this.#asker = asker;
    // Every open card listens.
    setMaxListeners(0, asker.signal);
  }

  get isWaiting(): boolean {
    return this.#running.size > 0;
  }

  approve(call: ApprovalCall, options?: DecisionOptions): Promise<ApprovalOutcome> {
    return this.#decide({ kind: "approval", call }, options) as Promise<ApprovalOutcome>;
  }

  ask(card: Questionnaire, options?: DecisionOptions): Promise<QuestionOutcome> {
    return this.#decide({ kind: "question", card }, options) as Promise<QuestionOutcome>;
  }

  /** Resolves when every open card has settled and said so. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.#running);
  }

  /** Stores a request: pending, or settled already if no person is needed or none can be had. */
  async open(request: DecisionRequest): Promise<DecisionRow> {
    const rules = await this.#asker.rules();
    const settlement = this.#asker.signal.aborted ? this.#stopped : await this.#settleUnasked(request, rules);
    return this.#services.store.decisions.insert({
      ...rules.place,
      id: newId("dec"),
      request,
      expiresAt: new Date(Date.now() + rules.timeoutMs).toISOString(),
      ...(settlement ? settledFields(settlement) : { status: "pending" }),
    });
  }

  /** Shows the card and waits for its end. One that never waited for a person is shown settled only. */
  async outcome(opened: DecisionRow, { signal }: DecisionOptions = {}): Promise<Outcome> {
    this.#asker.emit(decisionEvent(opened));
    const decision = opened.status === "pending" ? await this.#settlement(opened, signal) : opened;
    const { request, resolution, sealedAnswers, status } = decision;
    if (request.kind === "approval" && resolution?.optionId === "allow_thread") await this.#grant(request.call);
    if (decision !== opened) this.#asker.emit(decisionEvent(decision));
    const answers = sealedAnswers ? this.#services.vault.open(sealedAnswers) : resolution?.answers;
    return (status === "submitted" ? { status, answers } : { status, reason: resolution?.reason }) as Outcome;
  }

  get #stopped(): Settlement {
    const { reason } = this.#asker.signal;
    return hasCode(reason, "closed") ? { ...STOPPED, reason: reason.message } : STOPPED;
  }

  #decide(request: DecisionRequest, options?: DecisionOptions): Promise<Outcome> {
    if (!this.#asker.admits(request) || this.#running.size >= MAX_OPEN_CARDS)
      return Promise.resolve({ status: "cancelled", reason: "The agent has asked for too much at once." });
    const outcome = this.open(request)
      .then((decision) => this.outcome(decision, options))
      .catch((error: unknown): Outcome => {
        this.#services.log.error({ error: messageOf(error) }, "A decision failed, and was refused");
        return { status: "cancelled", reason: "The request could not be put to anyone." };
      })
      .finally(() => this.#running.delete(outcome));
    this.#running.add(outcome);
    return outcome;
  }

  async #settleUnasked(request: DecisionRequest, rules: DecisionRules): Promise<Settlement | undefined> {
    const ruled = request.kind === "approval" ? await this.#rule(request.call, rules) : undefined;
    if (ruled || rules.canAsk) return ruled;
    const status = request.kind === "approval" ? "rejected" : "cancelled";
    return { status, decidedBy: SYSTEM, reason: "Nobody can be asked in this conversation." };
  }

  async #rule(call: ApprovalCall, rules: DecisionRules): Promise<Settlement | undefined> {
    const { decision, reason } = ruleOn(rules.policy, call, rules);
    if (decision !== "ask")
      return { status: decision === "allow" ? "approved" : "rejected", decidedBy: "drover:rule", reason };
    const { grants } = await this.#services.store.threads.get(rules.place.threadId);
    // A grant counts as an `allow` rule does, so in plan mode it covers only what changes nothing.
    const granted = grants.includes(grantKey(call, rules)) && ruleOn("allow", call, rules).decision === "allow";
    return granted ? { status: "approved", decidedBy: "drover:grant" } : undefined;
  }

  async #settlement({ id, expiresAt }: DecisionRow, withdrawn: AbortSignal | undefined): Promise<DecisionRow> {
    const { store, wakeups } = this.#services;
    const giveUp = new AbortController();
    const expiry = setTimeout(() => giveUp.abort(EXPIRED), Date.parse(expiresAt) - Date.now());
    using _stopped = onAbort(this.#asker.signal, () => giveUp.abort(this.#stopped));
    using _withdrawn = onAbort(withdrawn, () => giveUp.abort(WITHDRAWN));
    const answered = async (): Promise<DecisionRow | undefined> => {
      const decision = await store.decisions.get(id);
      return decision.status === "pending" ? undefined : decision;
    };
    try {
      return await wakeups.until(id, answered, giveUp.signal);
    } catch (error) {
      if (!giveUp.signal.aborted || hasCode(error, "closed")) throw error;
      return (await settle(store, id, giveUp.signal.reason)) ?? (await store.decisions.get(id));
    } finally {
      clearTimeout(expiry);
    }
  }

  async #grant(call: ApprovalCall): Promise<void> {
    const rules = await this.#asker.rules();
    await this.#services.store.transaction(async ({ threads }) => {
      const { id, grants } = await threads.lock(rules.place.threadId);
      await threads.update(id, { grants: [...new Set([...grants, grantKey(call, rules)])] });
    });
  }
}
