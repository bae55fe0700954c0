// How CodeMirror is set up for a pipeline's text.
import { acceptCompletion, autocompletion, closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { toml } from "@codemirror/legacy-modes/mode/toml";
import { lintKeymap } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { type Extension, StateEffect, StateField } from "@codemirror/state";
import { Decoration, drawSelection, EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { Scope } from "./suggest";
import { completeToml } from "./toml-completion";

/** Tints the lines of the selected node, or none. */
export const markNode = StateEffect.define<{ from: number; to: number } | null>();

const nodeLine = Decoration.line({ class: "cm-node" });

const nodeMark = StateField.define({
  create: () => Decoration.none,
  update(marks, { changes, effects, newDoc }) {
    const effect = effects.find((candidate) => candidate.is(markNode));
    if (!effect) return marks.map(changes);
    if (!effect.value) return Decoration.none;
    const [first, last] = [newDoc.lineAt(effect.value.from).number, newDoc.lineAt(Math.max(effect.value.from, effect.value.to - 1)).number];
    return Decoration.set(Array.from({ length: last - first + 1 }, (_, index) => nodeLine.range(newDoc.line(first + index).from)));
  },
  provide: (field) => EditorView.decorations.from(field),
});

const colours = HighlightStyle.define([
  { tag: tags.comment, color: "var(--muted)", fontStyle: "italic" },
  { tag: tags.string, color: "var(--teal)" },
  { tag: tags.number, color: "var(--warning)" },
  { tag: tags.atom, color: "var(--accent)", fontWeight: "600" },
]);

const wavy = (colour: string) => ({ backgroundImage: "none", textDecoration: `underline wavy var(${colour})`, textUnderlineOffset: "3px", textDecorationSkipInk: "none" });

const theme = EditorView.theme({
  "&": { height: "100%", fontSize: "var(--text-sm)" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.6" },
  ".cm-content": { padding: "10px 0" },
  ".cm-gutters": { background: "var(--surface)", color: "var(--muted)", border: "none", paddingLeft: "6px" },
  ".cm-cursor": { borderLeftColor: "var(--text)" },
  ".cm-node": { background: "color-mix(in srgb, var(--accent) 8%, transparent)", boxShadow: "inset 2px 0 var(--accent)" },
  ".cm-selectionBackground": { background: "color-mix(in srgb, var(--accent) 28%, transparent) !important" },
  ".cm-lintRange-error": wavy("--danger"),
  ".cm-lintRange-warning": wavy("--warning"),
  ".cm-tooltip, .cm-panels": { background: "var(--surface)", color: "var(--text)", border: "1px solid var(--border-strong)" },
  ".cm-tooltip": { borderRadius: "var(--radius)", boxShadow: "var(--shadow-lg)", maxWidth: "440px" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": { fontFamily: "var(--mono)", maxWidth: "400px", maxHeight: "14em" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { padding: "4px 8px" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li[aria-selected]": { background: "var(--accent-soft)", color: "var(--text)" },
  ".cm-completionDetail": { color: "var(--muted)", fontStyle: "normal", marginLeft: "12px" },
  ".cm-textfield, .cm-button": { background: "var(--surface-2)", color: "var(--text)", border: "1px solid var(--border-strong)" },
});

export function tomlSetup(scope: () => Scope): Extension {
  return [
    history(),
    lineNumbers(),
    drawSelection(),
    highlightSpecialChars(),
    bracketMatching(),
    closeBrackets(),
    StreamLanguage.define(toml),
    syntaxHighlighting(colours),
    autocompletion({ icons: false, override: [(context) => completeToml(context, scope())] }),
    // Tab is otherwise left alone, so that the keyboard can leave the editor.
    keymap.of([{ key: "Tab", run: acceptCompletion }, ...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap, ...searchKeymap, ...lintKeymap]),
    EditorView.lineWrapping,
    EditorView.contentAttributes.of({ "aria-label": "The pipeline's TOML" }),
    nodeMark,
    theme,
  ];
}
