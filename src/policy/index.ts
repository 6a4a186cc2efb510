export { Budget, checkBudget, checkUnreported } from "./budget.ts";
export { grantKey } from "./grant-key.ts";
export { compileOutputSchema, type OutputContract } from "./output-schema.ts";
export { ACCEPT_EDITS, isProjectEdit } from "./project-edits.ts";
export { ApprovalPolicy, ApprovalRule, type Ruling, ruleOn, Verdict } from "./rules.ts";
export { readScript } from "./shell-reader.ts";
