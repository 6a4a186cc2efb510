import type { Drover, StoredEvent, Thread } from "../../api/types.ts";
import { describeUsage } from "../../chat/describe.ts";
import type { EventOf } from "../../port/events.ts";
import { describeError, reportError } from "../exit.ts";
import { Cards } from "./cards.ts";
import { type CommandScope, completeCommand, runSlashCommand } from "./commands.ts";
import { Screen } from "./screen.ts";
import { harmless, paint } from "./text.ts";
import { View } from "./view.ts";

const GREETING =
  "Type to send, or to steer while the agent works. Ctrl-C stops it, Ctrl-D leaves, and /help lists more.";

/** A chat in the terminal. It follows the thread, so it also shows the turns that others begin. */
export class Conversation {
  readonly #drover: Drover;
  readonly #screen: Screen;
  #thread: Thread;
  #view: View;
  #following = new AbortController();
  #runningTurnId: string | undefined;
  /** What was typed is dealt with in order. */
  #work = Promise.resolve();
  #unfinished = 0;
  #lastTyped: string | undefined;

  constructor(drover: Drover, thread: Thread) {
    this.#drover = drover;
    this.#thread = thread;
    this.#screen = new Screen({
      prompt: `${paint("cyan", "›")} `,
      onLine: (line) => this.#enqueue(() => this.#handle(line)),
      onInterrupt: () => this.#interrupt(),
      complete: completeCommand,
    });
    this.#view = this.#newView();
  }

  /** Resolves, with the thread that it ended in, when the person leaves. */
  async run(): Promise<Thread> {
    const leave = (): void => this.#screen[Symbol.dispose]();
    process.once("SIGTERM", leave).once("SIGHUP", leave);
    this.#view.note(paint("dim", GREETING));
    this.#switchTo(this.#thread);
    await this.#screen.closed;
    this.#following.abort();
    return this.#thread;
  }

  #enqueue(job: () => Promise<void>): void {
    this.#unfinished += 1;
    this.#work = this.#work
      .then(job)
      .catch(this.#complain)
      .finally(() => this.#unfinished--);
  }

  async #handle(line: string): Promise<void> {
    if (!line.trim()) return;
    const [, name, args = ""] = /^\/([\w:.-]+)(?:\s+(.*))?$/s.exec(line.trim()) ?? [];
    if (name) return this.#view.note(await runSlashCommand(this.#scope(), name, args));
    this.#lastTyped = line;
    const turn = await this.#thread.prompt(line, { whenBusy: "steer" });
    if (this.#runningTurnId && this.#runningTurnId !== turn.id)
      this.#view.note(paint("dim", "Queued for after this turn."));
  }

  #interrupt(): void {
    const stop = async (): Promise<void> => {
      const id = this.#runningTurnId ?? (await this.#drover.getThread(this.#thread.id)).activeTurnId;
      if (id) await this.#drover.call("interruptTurn", { id });
      else this.#view.note(paint("dim", "Nothing is running. Ctrl-D leaves."));
    };
    // A prompt that is still on its way has no turn to stop yet.
    if (this.#unfinished > 0 && !this.#runningTurnId) this.#enqueue(stop);
    else stop().catch(this.#complain);
  }

  #scope(): CommandScope {
    return {
      drover: this.#drover,
      thread: this.#thread,
      switchTo: (thread) => this.#switchTo(thread),
      leave: () => this.#screen[Symbol.dispose](),
    };
  }

  #switchTo(thread: Thread): void {
    this.#following.abort();
    const following = new AbortController();
    [this.#thread, this.#following, this.#view, this.#runningTurnId] = [thread, following, this.#newView(), undefined];
    this.#follow(thread, following.signal).catch((error: unknown) => {
      if (following.signal.aborted) return;
      this.#screen[Symbol.dispose]();
      reportError(error);
    });
  }

  /** A turn that is running is joined from its start, so that its open cards are asked. */
  async #follow(thread: Thread, signal: AbortSignal): Promise<void> {
    const cards = new Cards(this.#drover, {
      note: (text) => this.#view.note(text),
      ask: (question, options) => this.#screen.ask(question, options),
    });
    let after = thread.lastEventId;
    try {
      if (thread.activeTurnId) {
        for await (const { id } of this.#drover.feed("followTurn", { id: thread.activeTurnId }, { signal })) {
          after = id - 1;
          break;
        }
      }
      for await (const event of thread.events({ after, signal })) {
        this.#show(event);
        cards.take(event);
      }
    } finally {
      cards.withdrawAll();
    }
  }

  #show(event: StoredEvent): void {
    this.#view.show(event);
    if (event.type === "agent_start") {
      this.#runningTurnId = event.turnId;
      if (event.prompt && event.prompt !== this.#lastTyped)
        this.#view.note(harmless(`${event.actor ?? ""}› ${event.prompt}`));
    } else if (event.type === "agent_end") {
      if (event.turnId === this.#runningTurnId) this.#runningTurnId = undefined;
      this.#view.note(`${ending(event)}\n`);
    }
  }

  #newView(): View {
    const write = (text: string): void => this.#screen.write(text);
    return new View({ words: write, notes: write });
  }

  readonly #complain = (error: unknown): void => {
    if (!this.#following.signal.aborted) this.#view.note(paint("red", describeError(error)));
  };
}

function ending({ status, stopReason, usage, error }: EventOf<"agent_end">): string {
  if (error) return paint("red", describeError(error));
  const how = status === "interrupted" ? "Stopped" : stopReason === "end_turn" ? "Done" : `Ended early: ${stopReason}`;
  return paint("dim", usage.inputTokens > 0 ? `${how}. ${describeUsage(usage)}` : `${how}.`);
}
