import { ById, pageOf } from "../../resources/common.ts";
import { DecisionAnswer, DecisionQuery, DecisionRecord } from "../../resources/decision.ts";
import { call } from "../operation.ts";

export const decisionOperations = {
  listDecisions: call({
    summary: "List approvals and questions, across threads",
    input: DecisionQuery,
    output: pageOf(DecisionRecord),
    run: (host, query) => host.decisions.list(query),
  }),
  getDecision: call({
    summary: "Read an approval or a question",
    input: ById,
    output: DecisionRecord,
    run: (host, { id }) => host.decisions.get(id),
  }),
  decide: call({
    summary: "Answer an approval or a question. The first answer wins",
    input: DecisionAnswer,
    output: DecisionRecord,
    run: (host, answer) => host.decisions.answer(answer),
  }),
};
