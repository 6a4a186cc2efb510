import type { Input, OperationName } from "../operations/index.ts";

/** An operation's input, less what the handle supplies. Unlike `Omit`, it keeps named fields beside an index signature. */
export type Fields<Name extends OperationName, Supplied = "id"> = {
  [Key in keyof Input<Name> as Key extends Supplied ? never : Key]: Input<Name>[Key];
};
