import { Follower } from "./follower.ts";

export const OPERATIONS = { prompt: 40, steer: 12, interrupt: 7, decide: 25, fork: 4, reconnect: 12 };
const ORDERS = { say: 3, run: 5, stall: 2, cut: 1, fail: 1 };
const MAX_THREADS_IN_USE = 12;

/** The service's callers. They write down all that they ask and are told, for the checks to hold against the store. */
export class Users {
  readonly followers: Follower[] = [];
  readonly inputs = [];
  readonly answers = [];
  readonly errors = [];

  constructor(readonly drover) {}

  follow(thread, runtime) {
    this.followers.push(new Follower(thread, runtime, (error) => this.note("follow", error)));
  }

  note(operation, { code, message }) {
    this.errors.push({ operation, code, message });
  }

  /** The accepted turns whose end no subscriber has seen yet. */
  openTurns() {
    const ends = this.followers.flatMap(({ seen }) => seen.filter(({ type }) => type === "agent_end"));
    const ended = new Set(ends.map(({ turnId }) => turnId));
    return [...new Set(this.inputs.flatMap(({ turnId }) => (turnId && !ended.has(turnId) ? turnId : [])))];
  }

  pendingDecisions() {
    const answered = new Set(this.answers.map(({ decisionId }) => decisionId));
    return this.followers.flatMap((each) => each.pendingDecisions()).filter((card) => !answered.has(card.decisionId));
  }

  canDo(operation) {
    if (operation === "decide") return this.pendingDecisions().length > 0;
    return !["steer", "interrupt"].includes(operation) || this.openTurns().length > 0;
  }

  prompt(random) {
    const whenBusy = random.pick(["reject", "queue", "steer"]);
    return this.send(this.#anyFollower(random).thread, random.weighted(ORDERS), whenBusy);
  }

  async send(thread, kind, whenBusy) {
    const input = this.#newInput(kind);
    const { id, steerId } = await thread.prompt(input.text, { whenBusy });
    Object.assign(input, { turnId: id, steerId });
    return id;
  }

  async steer(random) {
    const [input, turnId] = [this.#newInput(random.weighted(ORDERS)), random.pick(this.openTurns())];
    const { id } = await this.drover.call("steerTurn", { id: turnId, text: input.text });
    Object.assign(input, { turnId, steerId: id });
  }

  async interrupt(random) {
    await this.drover.call("interruptTurn", { id: random.pick(this.openTurns()) });
  }

  /** Two people answer at once now and then, and disagree. */
  async decide(random) {
    const { decisionId } = random.pick(this.pendingDecisions());
    const verdicts = random.pick([[true], [true], [false], [true, false], [false, true]]);
    const answering = verdicts.map(async (approve) => {
      const answer = { decisionId, approve, isAcknowledged: false };
      this.answers.push(answer);
      await this.drover.decide(decisionId, { approve, actor: "ada" });
      answer.isAcknowledged = true;
    });
    await Promise.all(answering.map((answer) => answer.catch((error) => this.note("decide", error))));
  }

  async fork(random) {
    const { thread, runtime } = this.#anyFollower(random);
    this.follow(await thread.fork(), runtime);
  }

  async reconnect(random) {
    this.#anyFollower(random).reconnect();
  }

  /** A runtime's newest threads, so that no runtime's forks crowd the others out. */
  #anyFollower(random) {
    const runtimes = [...new Set(this.followers.map(({ runtime }) => runtime))];
    const runtime = random.pick(runtimes);
    const own = this.followers.filter((follower) => follower.runtime === runtime);
    return random.pick(own.slice(-MAX_THREADS_IN_USE / runtimes.length));
  }

  #newInput(kind) {
    const input = { text: `${kind}-${this.inputs.length}!` };
    this.inputs.push(input);
    return input;
  }
}
