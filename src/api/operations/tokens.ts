import { z } from "zod";
import { ById, pageOf } from "../../resources/common.ts";
import { IssuedToken, NewToken, Token, TokenQuery } from "../../resources/token.ts";
import { call } from "../operation.ts";

export const tokenOperations = {
  createToken: call({
    summary: "Make a bearer token for one owner, agent or thread",
    status: 201,
    input: NewToken,
    output: IssuedToken,
    run: (host, input) => host.tokens.create(input),
  }),
  listTokens: call({
    summary: "List tokens, without their secrets",
    input: TokenQuery,
    output: pageOf(Token),
    run: (host, query) => host.tokens.list(query),
  }),
  deleteToken: call({
    summary: "Revoke a token, and end its open streams",
    status: 204,
    input: ById,
    output: z.void(),
    run: (host, { id }) => host.tokens.revoke(id),
  }),
};
