// A text box with suggestions.
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { FunctionInfo } from "../api";
import type { Suggestion } from "./suggest";

const mostShown = 60;

export interface ControlProps {
  id?: string;
  "aria-label"?: string;
  "aria-describedby"?: string;
  "aria-invalid"?: boolean;
  name?: string;
}

interface Props {
  control: ControlProps;
  value: string;
  placeholder?: string;
  readOnly: boolean;
  mono: boolean;
  /** Whether suggestions stand for a word in the value, and not for all of it. */
  byWord: boolean;
  suggest: (before: string) => { from: number; items: Suggestion[] };
  call?: (before: string) => FunctionInfo | undefined;
  onInput: (value: string) => void;
  onEnter?: () => void;
}

export function Combo({ control, value, placeholder, readOnly, mono, byWord, suggest, call, onInput, onEnter }: Props) {
  const listId = useId();
  const box = useRef<HTMLTextAreaElement>(null);
  const nextCaret = useRef<number>();
  const [caret, setCaret] = useState<number>();
  const [open, setOpen] = useState(false);
  const [active, setActive] = useState(-1);

  const before = value.slice(0, caret);
  const found = open && !readOnly ? suggest(before) : { from: 0, items: [] };
  const items = found.items.filter((item) => item.insert !== before.slice(found.from)).slice(0, mostShown);
  const chosen = items[active];
  const signature = caret === undefined ? undefined : call?.(before);

  useLayoutEffect(() => {
    const element = box.current!;
    if (!CSS.supports("field-sizing", "content")) {
      element.style.height = "0";
      element.style.height = `${element.scrollHeight + 2}px`;
    }
    if (nextCaret.current !== undefined) element.setSelectionRange(nextCaret.current, nextCaret.current);
    nextCaret.current = undefined;
  }, [value]);

  useLayoutEffect(() => {
    if (items.length > 0) document.getElementById(chosen ? `${listId}-${active}` : listId)?.scrollIntoView({ block: "nearest" });
  }, [active, items.length > 0]);

  function show(wanted: boolean) {
    setCaret(box.current!.selectionStart);
    setOpen(wanted);
    setActive(-1);
  }

  function accept(item: Suggestion) {
    const head = value.slice(0, found.from) + item.insert;
    nextCaret.current = head.length;
    onInput(byWord ? head + value.slice(before.length).replace(/^\w+/, "") : head);
    show(false);
    setCaret(head.length);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.isComposing) return;
    const atEnd = box.current!.selectionStart === value.length;
    if (items.length > 0 && event.key === "ArrowDown") setActive((active + 1) % items.length);
    else if (items.length > 0 && event.key === "ArrowUp") setActive((active < 1 ? items.length : active) - 1);
    else if (items.length > 0 && event.key === "Escape") show(false);
    else if (chosen && (event.key === "Enter" || event.key === "Tab")) accept(chosen);
    else if ((event.key === " " && event.ctrlKey) || (event.key === "ArrowDown" && atEnd)) show(true);
    else if (event.key === "Enter" && !event.shiftKey) {
      show(false);
      onEnter?.();
    } else {
      if (/^(ArrowLeft|ArrowRight|Home|End)$/.test(event.key)) setOpen(false);
      return;
    }
    event.preventDefault();
    event.stopPropagation();
  }

  return (
    <div class="combo">
      <textarea
        {...control}
        ref={box}
        class={mono ? "input mono" : "input"}
        rows={1}
        value={value}
        placeholder={placeholder}
        readOnly={readOnly}
        spellcheck={false}
        autocomplete="off"
        role="combobox"
        aria-autocomplete="list"
        aria-expanded={items.length > 0}
        aria-controls={listId}
        aria-activedescendant={chosen && `${listId}-${active}`}
        onInput={(event) => {
          onInput(event.currentTarget.value);
          show(true);
        }}
        onKeyDown={onKeyDown}
        onKeyUp={(event) => setCaret(event.currentTarget.selectionStart)}
        onFocus={() => show(value === "")}
        onClick={() => show(value === "")}
        onBlur={() => {
          setOpen(false);
          setCaret(undefined);
        }}
      />
      {(items.length > 0 || signature) && (
        <div class="combo-popup" onMouseDown={(event) => event.preventDefault()}>
          {items.length > 0 && (
            <ul id={listId} role="listbox" aria-label="Suggestions" tabIndex={-1}>
              {items.map((item, index) => (
                <li id={`${listId}-${index}`} role="option" aria-selected={index === active} class={item.kind} onClick={() => accept(item)}>
                  <span>{item.label}</span> <small>{item.detail}</small>
                </li>
              ))}
            </ul>
          )}
          {chosen?.summary ? (
            <p>{chosen.summary}</p>
          ) : (
            signature && (
              <p>
                <code>{signature.signature}</code> {signature.summary}
              </p>
            )
          )}
        </div>
      )}
    </div>
  );
}
