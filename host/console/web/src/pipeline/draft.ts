// A pipeline being edited. Its text is the one truth: forms and the graph change it through the server,
// and show the server's outline of it.
import { isolateHistory, redo, redoDepth, undo, undoDepth } from "@codemirror/commands";
import { EditorState, type Extension, type Transaction } from "@codemirror/state";
import type { EditorView } from "@codemirror/view";
import { api, type Column, type Edit, type Outline } from "../api";
import { difference } from "./text";
import { foresee } from "./values";

const typingPause = 200;

interface Action {
  edits: Edit[];
  /** The field that was typed in. A run of typing in one field is sent, and undone, as one. */
  field?: string;
}

export class Draft {
  /** The text with its undo history. It outlives the editor that shows it. */
  state: EditorState;
  text: string;
  view?: EditorView;
  /** The last outline that came, and the text that it describes. */
  checked: { outline: Outline; text: string };
  /** The last outline of text that was TOML, with the edits that are under way. */
  outline: Outline;
  /** Why the last edit was refused, and why the text could not be checked. */
  refusal?: string;
  checkFailure?: string;

  private parsed: Outline;
  private queued: Action[] = [];
  private unchecked: Edit[] = [];
  private sending?: Action;
  private sent: Promise<void> = Promise.resolve();
  private lastField?: string;
  private checking = false;
  private timer?: number;
  private schemas = new Map<string, Column[]>();
  private listeners = new Set<() => void>();

  constructor(
    readonly file: string,
    text: string,
    outline: Outline,
    readonly editable: boolean,
    extensions: (draft: Draft) => Extension,
  ) {
    this.text = text;
    this.checked = { outline, text };
    this.outline = this.parsed = outline;
    this.state = EditorState.create({ doc: text, extensions: [extensions(this), EditorState.readOnly.of(!editable)] });
    this.publish();
  }

  /** Whether the outline describes the text, and no edit is under way. */
  get settled(): boolean {
    return this.checked.text === this.text && !this.busy;
  }

  get busy(): boolean {
    return this.queued.length > 0;
  }

  /** Whether forms and the graph can change the text. */
  get open(): boolean {
    return this.editable && this.checked.outline.parsed;
  }

  columns = (node: string): Column[] => this.schemas.get(node) ?? [];

  subscribe(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** Every change of the state passes here, whoever makes it. */
  dispatch = (transaction: Transaction): void => {
    this.state = transaction.state;
    this.view?.update([transaction]);
    if (!transaction.docChanged) return;
    this.text = this.state.doc.toString();
    this.refusal = undefined;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.check(), transaction.isUserEvent("input") || transaction.isUserEvent("delete") ? typingPause : 0);
    this.publish();
  };

  edit(edits: Edit[], field?: string): void {
    if (!this.open || edits.length === 0) return;
    const last = this.queued.at(-1);
    if (field && last?.field === field && last !== this.sending) last.edits = joined(last.edits, edits);
    else this.queued.push({ edits, field });
    this.sent = this.sent.then(() => this.sendQueued());
    this.publish();
  }

  /** The text, once every edit made so far is in it. */
  async finishedText(): Promise<string> {
    while (this.busy) await this.sent;
    return this.text;
  }

  can(direction: "undo" | "redo"): boolean {
    return (direction === "undo" ? undoDepth : redoDepth)(this.state) > 0;
  }

  async travel(direction: "undo" | "redo"): Promise<void> {
    await this.finishedText();
    this.lastField = undefined;
    (direction === "undo" ? undo : redo)({ state: this.state, dispatch: this.dispatch });
  }

  /** Changes no more of the text than differs, so that the cursor stays. */
  replaceText(text: string, continues = false): void {
    if (text === this.text) return;
    const annotations = continues ? [] : isolateHistory.of("before");
    this.dispatch(this.state.update({ changes: difference(this.text, text), annotations }));
  }

  async check(): Promise<void> {
    if (this.checking || !this.editable) return;
    this.checking = true;
    const text = this.text;
    try {
      const outline = await api.checkDraft(this.file, text);
      this.checkFailure = undefined;
      if (text === this.text) {
        this.checked = { outline, text };
        if (outline.parsed) [this.parsed, this.unchecked] = [outline, []];
      }
    } catch (error) {
      this.checkFailure = (error as Error).message;
    }
    this.checking = false;
    this.publish();
    if (text !== this.text) await this.check();
  }

  private async sendQueued(): Promise<void> {
    while (this.busy) {
      if (this.queued.length === 1 && this.queued[0]!.field) await new Promise((wake) => setTimeout(wake, typingPause));
      const action = (this.sending = this.queued[0]!);
      const before = this.text;
      try {
        const { text: after } = await api.editDraft(before, action.edits);
        // If the user has typed in the text meanwhile, the edit is made again on top of that.
        if (before !== this.text) continue;
        this.queued.shift();
        if (after !== before) this.unchecked.push(...action.edits);
        this.replaceText(after, action.field !== undefined && action.field === this.lastField);
        this.lastField = action.field;
      } catch (error) {
        // Later edits counted on this one, so their positions may be wrong without it.
        this.queued = [];
        this.refusal = (error as Error).message;
      }
      this.publish();
    }
  }

  private publish(): void {
    this.outline = [...this.unchecked, ...this.queued.flatMap((action) => action.edits)].reduce(foresee, this.parsed);
    for (const node of this.outline.nodes) if (node.schema) this.schemas.set(node.name, node.schema);
    for (const listener of this.listeners) listener();
  }
}

/** Appends edits, less a value that the next one replaces at once. */
function joined(earlier: Edit[], later: Edit[]): Edit[] {
  const [last, next] = [earlier.at(-1)!, later[0]!];
  const replaced = last.op === "set" && next.op === "set" && JSON.stringify(last.path) === JSON.stringify(next.path);
  return [...(replaced ? earlier.slice(0, -1) : earlier), ...later];
}
