// The pipeline's text in CodeMirror, in step with the graph's selection.
import { forceParsing } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { EditorView } from "@codemirror/view";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { FunctionInfo } from "../api";
import type { Declarations } from "./declarations";
import type { Draft } from "./draft";
import { scopeOf } from "./form";
import { callInToml } from "./toml-completion";
import { markNode } from "./toml-setup";

interface Props {
  draft: Draft;
  declarations: Declarations;
  selected?: string;
  /** A place that is to get the cursor and the focus. Each new object is a new request. */
  jump?: { position: number };
  onSelect: (name?: string) => void;
}

export function TomlPane({ draft, declarations, selected, jump, onSelect }: Props) {
  const host = useRef<HTMLDivElement>(null);
  const [cursor, setCursor] = useState(draft.state.selection.main.head);
  const [call, setCall] = useState<FunctionInfo>();
  const { outline, text } = draft.checked;
  // The outline's places hold only for the text that it describes.
  const current = text === draft.text;
  const place = current ? outline.nodes.find(({ name }) => name === selected) : undefined;
  const within = (position: number) => Math.min(position, draft.state.doc.length);

  useLayoutEffect(() => {
    // In a shadow root CodeMirror uses a constructed style sheet, which the Content-Security-Policy allows.
    const root = host.current!.attachShadow({ mode: "open" });
    const view = new EditorView({
      state: draft.state,
      root,
      parent: root,
      dispatchTransactions(transactions) {
        transactions.forEach(draft.dispatch);
        if (!transactions.some((transaction) => transaction.selection || transaction.docChanged)) return;
        const { head } = draft.state.selection.main;
        setCursor(head);
        setCall(callInToml(draft.text.slice(0, head), scopeOf(draft, declarations)));
      },
    });
    draft.view = view;
    // Otherwise the colours wait for an idle moment, which a busy machine is slow to give.
    forceParsing(view, draft.state.doc.length, 500);
    return () => {
      draft.view = undefined;
      view.destroy();
    };
  }, [draft]);

  useEffect(() => {
    if (text !== draft.text) return;
    const marks = outline.diagnostics.flatMap(({ from, to, severity, message, hint }) =>
      from === undefined ? [] : [{ from: within(from), to: within(to ?? from), severity, message: hint ? `${message}\n${hint}` : message }],
    );
    draft.dispatch(draft.state.update(setDiagnostics(draft.state, marks)));
  }, [outline, current]);

  useEffect(() => {
    if (text !== draft.text) return;
    draft.dispatch(draft.state.update({ effects: markNode.of(place ? { from: within(place.from), to: within(place.to) } : null) }));
  }, [place, current]);

  useEffect(() => {
    if (!place || draft.view?.hasFocus) return;
    const anchor = within(place.from);
    draft.dispatch(draft.state.update({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "start", yMargin: 90 }) }));
  }, [place?.name]);

  useEffect(() => {
    if (!current || !outline.parsed || !draft.view?.hasFocus) return;
    const { head } = draft.state.selection.main;
    const node = outline.nodes.findLast(({ from, to }) => from <= head && head <= to);
    if (node && node.name !== selected) onSelect(node.name);
  }, [cursor, outline]);

  useEffect(() => {
    if (!jump) return;
    const anchor = within(jump.position);
    draft.view?.focus();
    draft.dispatch(draft.state.update({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) }));
  }, [jump]);

  // Outside the shadow root, typing would look like shortcuts pressed on a plain element.
  const keepTyping = (event: KeyboardEvent) => !event.ctrlKey && !event.metaKey && event.stopPropagation();
  return (
    <section class="toml-pane" aria-label="TOML">
      <div class="toml-editor" ref={host} onKeyDown={keepTyping} />
      <footer class="field-hint">
        {call ? (
          <>
            <code>{call.signature}</code> {call.summary}
          </>
        ) : draft.editable ? (
          "Ctrl-Space suggests keys, columns and functions. F8 goes to the next problem."
        ) : (
          "Your role can read this pipeline, but not change it."
        )}
      </footer>
    </section>
  );
}
