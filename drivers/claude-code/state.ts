import { z } from "zod";

/** What a thread stores about its native session. */
export const State = z.object({
  /** Absent until a turn has run: the CLI cannot resume a session that never had one. */
  sessionId: z.uuid().optional(),
  /** The session that this thread's first turn will copy, up to `anchor`. */
  forkOf: z.uuid().optional(),
  /** The uuid of the last message of the thread's latest turn. */
  anchor: z.string().optional(),
  /** The latest goal, for `goal resume`. */
  objective: z.string().optional(),
  /** The CLI may still hold that goal, and would pursue it in any later turn. */
  goalSet: z.boolean().optional(),
});
export type State = z.infer<typeof State>;
