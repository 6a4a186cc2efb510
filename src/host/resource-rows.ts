import type { z } from "zod";
import type { Labels, Patch, resourceFields } from "../resources/common.ts";
import type { ResourceRow } from "../store/tables.ts";

type ResourceFields = z.infer<z.ZodObject<typeof resourceFields>>;

export function presentResource({
  id,
  owner,
  externalId,
  metadata,
  createdAt,
  updatedAt,
}: ResourceRow): ResourceFields {
  return { id, owner, externalId, metadata, createdAt, updatedAt };
}

/** Parts the labels of a new resource from its other fields. Without an owner of its own it takes its parent's. */
export function splitLabels<Input extends Labels>(
  { owner, externalId, metadata = {}, ...rest }: Input,
  parent?: Pick<ResourceRow, "owner">,
): [labels: Pick<ResourceRow, "owner" | "externalId" | "metadata">, rest: Omit<Input, keyof Labels>] {
  return [{ owner: owner ?? parent?.owner, externalId, metadata }, rest];
}

export function splitLabelPatch<Input extends Patch<Labels> & { id: string }>({
  id: _,
  externalId,
  metadata,
  ...rest
}: Input): [
  labels: Patch<Pick<ResourceRow, "externalId" | "metadata">>,
  rest: Omit<Input, "id" | "externalId" | "metadata">,
] {
  return [{ externalId, metadata: metadata === null ? {} : metadata }, rest];
}
