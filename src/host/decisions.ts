import type { Answer, Questionnaire } from "../port/decisions.ts";
import { DroverError } from "../port/errors.ts";
import { checkAnswers, maskSecrets } from "../questions/index.ts";
import type { Page } from "../resources/common.ts";
import type {
  DecisionAnswer,
  DecisionQuery,
  DecisionRecord,
  DecisionStatus,
  Resolution,
} from "../resources/decision.ts";
import type { Queries, Store } from "../store/store.ts";
import type { DecisionRow } from "../store/tables.ts";
import type { Vault } from "../store/vault.ts";
import type { Wakeups } from "./wakeups.ts";

export type Settlement = Omit<Resolution, "decidedAt"> & { readonly status: Exclude<DecisionStatus, "pending"> };

export const SYSTEM = "drover:system";
export const EXPIRED: Settlement = { status: "expired", decidedBy: SYSTEM, reason: "Nobody answered in time." };

/** Approvals and questions as their callers see them: listed, read and answered. */
export class Decisions {
  readonly #store: Store;
  readonly #vault: Vault;
  readonly #wakeups: Wakeups;

  constructor({ store, vault, wakeups }: { store: Store; vault: Vault; wakeups: Wakeups }) {
    this.#store = store;
    this.#vault = vault;
    this.#wakeups = wakeups;
  }

  async get(id: string): Promise<DecisionRecord> {
    return presentDecision(await this.#store.decisions.get(id));
  }

  list(query: DecisionQuery): Promise<Page<DecisionRecord>> {
    return this.#store.decisions.page(query, presentDecision);
  }

  /** The first answer wins. A wrong one is refused, and the card stays open. */
  async answer(answer: DecisionAnswer): Promise<DecisionRecord> {
    const decision = await this.#store.decisions.get(answer.id);
    const isOpen = decision.status === "pending" && Date.parse(decision.expiresAt) > Date.now();
    const settled = isOpen ? await this.#settle(decision, answer) : undefined;
    if (settled) {
      this.#wakeups.notify(settled.id);
      return presentDecision(settled);
    }
    const stored = await this.#store.decisions.get(answer.id);
    const status = stored.status === "pending" ? "expired" : stored.status;
    throw new DroverError("decision_settled", `This decision is already ${status}.`, { details: { status } });
  }

  #settle({ id, request }: DecisionRow, answer: DecisionAnswer): Promise<DecisionRow | undefined> {
    const by = { decidedBy: answer.actor ?? "api", reason: answer.reason };
    if (request.kind === "approval") {
      if (answer.answers) throw new DroverError("invalid_answer", "This is an approval: give approve or optionId.");
      const optionId = answer.optionId ?? (answer.approve ? "allow_once" : "reject");
      return settle(this.#store, id, { ...by, optionId, status: optionId === "reject" ? "rejected" : "approved" });
    }
    if (answer.approve === false || answer.optionId === "reject")
      return settle(this.#store, id, { ...by, status: "declined" });
    const answers = checkAnswers(request.card, answer.answers ?? plainYes(request.card));
    const sealedAnswers = request.card.questions.some(({ secret }) => secret) ? this.#vault.seal(answers) : undefined;
    return settle(
      this.#store,
      id,
      { ...by, status: "submitted", answers: maskSecrets(request.card, answers) },
      sealedAnswers,
    );
  }
}

/** Returns nothing if the decision was settled already. */
export function settle(
  db: Queries,
  id: string,
  settlement: Settlement,
  sealedAnswers?: DecisionRow["sealedAnswers"],
): Promise<DecisionRow | undefined> {
  return db.decisions.update(id, { ...settledFields(settlement), sealedAnswers }, { status: "pending" });
}

export function settledFields({ status, ...resolution }: Settlement): Pick<DecisionRow, "status" | "resolution"> {
  return { status, resolution: { ...resolution, decidedAt: new Date().toISOString() } };
}

/** A plan or a URL asks yes or no, and its first option is yes. */
function plainYes({ purpose, questions: [question] }: Questionnaire): Answer[] {
  const yes = question?.options?.[0];
  if (question && yes && (purpose === "plan" || purpose === "url"))
    return [{ questionId: question.id, optionIds: [yes.id] }];
  throw new DroverError("invalid_answer", "This is a question: give answers, or approve: false to decline it.");
}

function presentDecision(decision: DecisionRow): DecisionRecord {
  const { id, threadId, turnId, owner, status, createdAt, expiresAt, request, resolution } = decision;
  const asked = request.kind === "approval" ? request.call : request.card;
  const record = {
    id,
    kind: request.kind,
    status,
    threadId,
    turnId,
    owner,
    ...asked,
    ...resolution,
    createdAt,
    expiresAt,
  };
  return record as DecisionRecord;
}
