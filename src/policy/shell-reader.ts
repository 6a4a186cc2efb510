export interface Word {
  /** With its quoting removed. */
  readonly text: string;
  /** False if the shell will expand it, so that it may become anything. */
  readonly literal: boolean;
}

export interface SimpleCommand {
  readonly words: readonly Word[];
  /** It is only its words: no variable, substitution, assignment, grouping or redirection to a file. */
  readonly plain: boolean;
}

export const UNKNOWN_WORD: Word = { text: "", literal: false };
export const UNKNOWN_COMMAND: SimpleCommand = { words: [UNKNOWN_WORD], plain: false };

/**
 * Lists the simple commands of a shell script, those in substitutions included. It reads the common part of the
 * language and guesses at nothing: a script that goes beyond it also holds `UNKNOWN_COMMAND`.
 */
export function readScript(script: string): SimpleCommand[] {
  const commands: SimpleCommand[] = [];
  try {
    new ShellReader(script, commands).list();
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    commands.push(UNKNOWN_COMMAND);
  }
  return commands;
}

const MAX_DEPTH = 16;
const KEYWORD = /(?:if|then|elif|else|fi|while|until|do|done|[!{}])(?=[ \t\n;&|()<>]|$)/y;
/** These change how what follows is read. */
const OTHER_GRAMMAR = /(?:case|function|coproc)[ \t\n\\]|(?:for|select)[ \t]+\w+[ \t]+(?!in\b)|\(\(/y;
const ASSIGNMENT = /(?=[A-Za-z_]\w*(?:\[\w*\])?\+?=)/y;
const HARMLESS_REDIRECTION = /(?:\d*>&[12]|(?:\d*>>?|&>|<)[ \t]*\/dev\/null)(?=[ \t\n;&|)]|$)/y;
const HERE_DOCUMENT = /\d*<<(-?)[ \t]*(?:(\w+)|'([\w .-]+)'|"([\w .-]+)")(?=[ \t\n;&|<>)]|$)/y;
const REDIRECTION = /(?:\d*(?:<<<|<[>&]?(?![<(])|>[>&|]?(?!\())|&>>?)[ \t]*/y;
const VARIABLE = /\$(?:\{\w+(?::?[-+=?][\w ./:-]*)?\}|\(\([\w +*/%-]*\)\)|[$#]|(?![{([\\]))/y;

class ShellReader {
  readonly #script: string;
  readonly #commands: SimpleCommand[];
  #at = 0;
  #depth: number;
  #plain = true;
  #hereDocuments: RegExpExecArray[] = [];

  constructor(script: string, commands: SimpleCommand[], depth = 0) {
    this.#script = script;
    this.#commands = commands;
    this.#depth = depth;
  }

  /** Reads commands to the end, or to the `)` that closes a substitution or a subshell. */
  list(closer?: ")"): void {
    if (++this.#depth > MAX_DEPTH) throw new SyntaxError("Nested too deeply");
    do this.#command();
    while (this.#separator());
    if (this.#script[this.#at++] !== closer) throw new SyntaxError("Unbalanced parentheses");
    this.#depth -= 1;
  }

  #command(): void {
    const words: Word[] = [];
    this.#plain = true;
    for (this.#skipBlanks(); !this.#take(/(?=[\n;|)]|&(?!>)|$)/y); this.#skipBlanks()) {
      if (this.#redirection()) continue;
      if (words.length === 0 && this.#prefix()) this.#plain = false;
      else words.push(this.#word());
    }
    if (this.#take(/(?=&(?!&))/y)) this.#plain = false;
    if (words.length > 0 || !this.#plain) this.#commands.push({ words, plain: this.#plain });
  }

  /** Reads one of the things that may stand before a program's name. */
  #prefix(): boolean {
    if (this.#take(OTHER_GRAMMAR)) throw new SyntaxError("Not a simple command");
    if (this.#take(/\(/y)) this.#nested();
    else if (this.#take(ASSIGNMENT)) this.#word();
    else return this.#take(KEYWORD) !== undefined;
    return true;
  }

  #redirection(): boolean {
    if (this.#take(HARMLESS_REDIRECTION)) return true;
    const hereDocument = this.#take(HERE_DOCUMENT);
    if (hereDocument) this.#hereDocuments.push(hereDocument);
    else if (this.#take(REDIRECTION)) this.#word();
    else return false;
    this.#plain = false;
    return true;
  }

  #separator(): boolean {
    if (!this.#take(/\n/y)) return this.#take(/&&|\|[|&]?|[;&]/y) !== undefined;
    for (const opening of this.#hereDocuments.splice(0)) this.#hereDocument(opening);
    return true;
  }

  #hereDocument([, dash, unquoted, ...quoted]: RegExpExecArray): void {
    const delimiter = unquoted ?? quoted.join("");
    let body = "";
    for (let line = this.#take(/([^\n]*)\n|([^\n]+)/y); line; line = this.#take(/([^\n]*)\n|([^\n]+)/y)) {
      const text = line[1] ?? line[0];
      if ((dash ? text.replace(/^\t+/, "") : text) === delimiter) break;
      if (unquoted && text.endsWith("\\")) throw new SyntaxError("A continued line may hide the delimiter");
      body += line[0];
    }
    if (!unquoted) return;
    const reader = new ShellReader(body, this.#commands, this.#depth);
    while (reader.#expansion() || reader.#take(/[^$`\\]+|\\.?/sy));
  }

  #word(): Word {
    const start = this.#at;
    let [text, bare, literal] = ["", "", true];
    for (;;) {
      const piece = this.#take(/([^ \t\n;&|()<>'"\\$`]+)|'([^']*)'|\\([^\n])/y);
      if (piece) {
        text += piece[1] ?? piece[2] ?? piece[3] ?? "";
        bare += piece[1] ?? "";
      } else if (this.#take(/"/y)) {
        const quoted = this.#doubleQuoted();
        text += quoted.text;
        literal &&= quoted.literal;
      } else if (this.#at > start && this.#take(/\\\n/y)) {
        // The halves may join into a keyword or an assignment.
        literal = false;
      } else if (this.#take(/\$'(?:[^'\\]|\\[^'])*'/y)) [literal, this.#plain] = [false, false];
      else if (this.#take(/\$'/y)) throw new SyntaxError("Shells differ on where this quote ends");
      else if (this.#expansion(/[$<>]\(/y)) literal = false;
      else break;
    }
    if (this.#at === start) throw new SyntaxError("Expected a word");
    const isPattern = /[*?]/.test(bare) || (/[[{]/.test(bare) && !/^(?:\[\[?|\{\})$/.test(text));
    return { text, literal: literal && !isPattern };
  }

  #doubleQuoted(): Word {
    let [text, literal] = ["", true];
    while (!this.#take(/"/y)) {
      const piece = this.#take(/\\\n|\\([$`"\\])|([^$`"\\]+|\\|\$(?="))/y);
      if (piece) text += piece[1] ?? piece[2] ?? "";
      else if (this.#expansion()) literal = false;
      else throw new SyntaxError("Unclosed quote");
    }
    return { text, literal };
  }

  #expansion(substitution = /\$\(/y): boolean {
    const backquoted = this.#take(/`([^`\\]*)`/y);
    if (backquoted) new ShellReader(backquoted[1] ?? "", this.#commands, this.#depth).list();
    else if (!this.#take(VARIABLE)) {
      if (this.#take(/\$\(\(|\$[{[\\]|`/y)) throw new SyntaxError("An expansion that may run anything");
      if (!this.#take(substitution)) return false;
      this.#nested();
    }
    this.#plain = false;
    return true;
  }

  #nested(): void {
    const outer = this.#hereDocuments.splice(0);
    this.list(")");
    if (this.#hereDocuments.length > 0) throw new SyntaxError("A here-document outside its parentheses");
    this.#hereDocuments = outer;
  }

  #skipBlanks(): void {
    while (this.#take(/[ \t]+|\\\n|#[^\n]*/y));
  }

  #take(token: RegExp): RegExpExecArray | undefined {
    token.lastIndex = this.#at;
    const match = token.exec(this.#script) ?? undefined;
    if (match) this.#at = token.lastIndex;
    return match;
  }
}
